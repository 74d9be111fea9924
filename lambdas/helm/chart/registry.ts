// Reads from one repository of an OCI registry, logging in as the registry asks.
import { rootCertificates } from 'node:tls';
import { MOST_REDIRECTS, REDIRECTS, tooLarge } from '../../aws/download.ts';
import { regionOfRegistry } from '../../aws/ecr.ts';
import { TRANSFER_TIMEOUT_MS } from '../../aws/s3.ts';
import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { createAgent } from '../../runtime/agent.ts';
import { Failure, TransientFailure } from '../../runtime/errors.ts';
import { type HttpResponse, send } from '../../runtime/http.ts';
import type { Scope } from '../../runtime/resource.ts';
import { CHART_LIMIT } from './archive.ts';
import type { Credentials } from './credentials.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const NOT_TLS = /EPROTO|wrong version number|packet length too long/;

/** `url` is where the redirects ended. */
type Answer = HttpResponse & { url: URL };

export class Registry {
  readonly #scope: Scope;
  readonly #base: URL;
  readonly #repository: string;
  readonly #credentials: Credentials;
  /** How messages name the chart. */
  readonly label: string;
  /** By origin. */
  readonly #authorizations = new Map<string, string>();

  constructor(scope: Scope, host: string, repository: string, credentials: Credentials) {
    this.#scope = scope;
    this.#base = new URL(`https://${host === 'docker.io' ? 'registry-1.docker.io' : host}/v2/${repository}/`);
    this.#repository = repository;
    this.#credentials = credentials;
    this.label = `oci://${host}/${repository}`;
  }

  /** `address` is such as `manifests/1.0.0`, or a link that the registry gave; `what` names it in a failure. */
  async get(address: string, what: string, accept = '*/*'): Promise<Answer> {
    let url = URL.parse(address, this.#base.href);
    for (let hops = 0; url && hops <= MOST_REDIRECTS; hops++) {
      this.#requireTls(url);
      let answer = await this.#ask(url, accept);
      if (answer.status === 401 && (await this.#logIn(answer))) answer = await this.#ask(answer.url, accept);
      const { location } = answer.headers;
      if (answer.status === 200) return answer;
      if (!REDIRECTS.includes(answer.status) || !location) throw this.#refusal(answer, what);
      url = URL.parse(location, answer.url.href);
    }
    throw new Failure(`Cannot get ${what} of the chart ${this.label}: its redirects lead nowhere. Check the address`);
  }

  jsonOf(body: Buffer): JsonObject {
    try {
      const value: unknown = JSON.parse(body.toString());
      if (isJsonObject(value)) return value;
    } catch {
      // Reported below: the parser's message would quote the answer, which may hold a token.
    }
    throw new Failure(`${this.#base.host} does not answer as an OCI registry does. Check the address ${this.label}`);
  }

  async #ask(url: URL, accept: string): Promise<Answer> {
    const authorization = this.#authorizations.get(url.origin);
    try {
      return { ...(await this.#send(url, { accept, ...(authorization && { authorization }) })), url };
    } catch (error) {
      // As for Docker, a registry on this very machine may do without TLS.
      const mayBePlain = url.origin === this.#base.origin && url.protocol === 'https:' && LOOPBACK.test(url.hostname);
      if (!mayBePlain || !NOT_TLS.test(String(error))) throw error;
      this.#base.protocol = 'http:';
      return this.#ask(new URL(url.pathname + url.search, this.#base), accept);
    }
  }

  /** Our password is for the registry alone. A host that it redirects to is asked anonymously. */
  async #logIn({ url, headers }: Answer): Promise<boolean> {
    const credentials = url.origin === this.#base.origin ? this.#credentials : {};
    const authorization = await this.#authorizationFor(headers['www-authenticate'] ?? '', credentials);
    if (authorization) this.#authorizations.set(url.origin, authorization);
    return authorization !== undefined;
  }

  async #send(url: URL, headers: Record<string, string>): Promise<HttpResponse> {
    const { caBundle } = this.#credentials;
    const agent = await createAgent(url, caBundle ? { ca: [...rootCertificates, caBundle] } : {});
    return send({
      url,
      headers: { 'user-agent': 'cfn-kube', ...headers },
      agent,
      timeoutMs: this.#scope.clock.budget(TRANSFER_TIMEOUT_MS),
      peer: `the registry ${url.host} for the chart ${this.label}`,
      remedy: 'A function in a VPC needs a route through NAT or a proxy, or for ECR the VPC endpoints ecr.dkr and s3',
      limit: { bytes: CHART_LIMIT.maxBytes, message: tooLarge(`the chart ${this.label}`, CHART_LIMIT) },
    }).finally(() => agent.destroy());
  }

  /** The Authorization header that meets a challenge. */
  async #authorizationFor(
    challenge: string,
    { username = '', password = '' }: Credentials,
  ): Promise<string | undefined> {
    const basic =
      username || password ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : undefined;
    if (!/^bearer /i.test(challenge)) return basic;

    const parameter = (name: string): string => new RegExp(`\\b${name}="([^"]*)"`, 'i').exec(challenge)?.[1] ?? '';
    const realm = URL.parse(parameter('realm'));
    if (!realm) return basic;
    this.#requireTls(realm);
    if (parameter('service')) realm.searchParams.set('service', parameter('service'));
    realm.searchParams.set('scope', parameter('scope') || `repository:${this.#repository}:pull`);
    const response = await this.#send(realm, basic ? { authorization: basic } : {});
    if (response.status !== 200) throw this.#refusal(response, 'a login');
    const { token, access_token } = this.jsonOf(response.body);
    const bearer = token ?? access_token;
    if (typeof bearer !== 'string' || !/^[!-~]+$/.test(bearer)) return basic;
    this.#scope.redactor.add(bearer);
    return `Bearer ${bearer}`;
  }

  #requireTls({ protocol, host }: URL): void {
    if (protocol === 'https:' || protocol === this.#base.protocol) return;
    throw new Failure(`The registry of ${this.label} sends us on to ${host} without TLS. Correct its external URL`);
  }

  #refusal({ status }: HttpResponse, what: string): Failure {
    const fact = `Cannot get ${what} of the chart ${this.label}: HTTP ${status}`;
    if (status === 408 || status === 429 || status >= 500) return new TransientFailure(fact);
    if (status === 404) return new Failure(`${fact}, not found. Check Chart, RepoUrl and Version`);
    if (status !== 401 && status !== 403) return new Failure(`${fact}. Check the address`);
    return new Failure(
      regionOfRegistry(this.#base.hostname)
        ? `${fact}. Grant ecr:BatchGetImage, ecr:GetDownloadUrlForLayer and ecr:ListImages to the function's role`
        : `${fact}. Check RepoCredentials, and that the chart exists`,
    );
  }
}
