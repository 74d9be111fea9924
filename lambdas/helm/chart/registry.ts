// Reads from one repository of an OCI registry, logging in as the registry asks.
import { rootCertificates } from 'node:tls';
import { download } from '../../aws/download.ts';
import { regionOfRegistry } from '../../aws/ecr.ts';
import { TRANSFER_TIMEOUT_MS } from '../../aws/s3.ts';
import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { LIMITS, MIB } from '../../contract/limits.ts';
import { createAgent } from '../../runtime/agent.ts';
import { Failure, TransientFailure } from '../../runtime/errors.ts';
import { type HttpResponse, send } from '../../runtime/http.ts';
import type { Scope } from '../../runtime/resource.ts';
import type { Credentials } from './repository.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const NOT_TLS = /EPROTO|wrong version number|packet length too long/;

export class Registry {
  readonly #scope: Scope;
  readonly #base: URL;
  readonly #repository: string;
  readonly #credentials: Credentials;
  /** How messages name the chart. */
  readonly label: string;
  #authorization: string | undefined;

  constructor(scope: Scope, host: string, repository: string, credentials: Credentials) {
    this.#scope = scope;
    this.#base = new URL(`https://${host === 'docker.io' ? 'registry-1.docker.io' : host}/v2/${repository}/`);
    this.#repository = repository;
    this.#credentials = credentials;
    this.label = `oci://${host}/${repository}`;
  }

  /** `path` is such as `manifests/1.0.0`; `what` names it in a failure. */
  async get(path: string, what: string, accept = '*/*'): Promise<Pick<HttpResponse, 'body' | 'headers'>> {
    let response = await this.#ask(path, accept);
    if (response.status === 401) {
      this.#authorization = await this.#answer(response.headers['www-authenticate'] ?? '');
      if (this.#authorization) response = await this.#ask(path, accept);
    }
    const location = URL.parse(response.headers.location ?? '', this.#base.href);
    if (response.status === 200) return response;
    if (response.status < 301 || response.status > 308 || !location) throw this.#refusal(response, what);
    if (location.origin === this.#base.origin) {
      response = await this.#ask(location.pathname + location.search, accept);
      if (response.status === 200) return response;
      throw this.#refusal(response, what);
    }
    this.#requireTls(location);
    const options = { what: 'the chart', maxBytes: LIMITS.chartBytes, caBundle: this.#credentials.caBundle };
    return { body: await download(this.#scope, location.href, options), headers: {} };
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

  async #ask(path: string, accept: string): Promise<HttpResponse> {
    const url = new URL(path, this.#base);
    if (url.origin !== this.#base.origin) throw new Failure(`${this.label} links to another host, ${url.host}`);
    try {
      return await this.#send(url, { accept, ...(this.#authorization && { authorization: this.#authorization }) });
    } catch (error) {
      // As for Docker, a registry on this very machine may do without TLS.
      if (url.protocol === 'http:' || !LOOPBACK.test(url.hostname) || !NOT_TLS.test(String(error))) throw error;
      this.#base.protocol = 'http:';
      return this.#ask(path, accept);
    }
  }

  async #send(url: URL, headers: Record<string, string>): Promise<HttpResponse> {
    const { caBundle } = this.#credentials;
    const agent = await createAgent(url, caBundle ? { ca: [...rootCertificates, caBundle] } : {});
    const message = `The chart ${this.label} is larger than the limit of ${LIMITS.chartBytes / MIB} MiB`;
    return send({
      url,
      headers: { 'user-agent': 'cfn-kube', ...headers },
      agent,
      timeoutMs: this.#scope.clock.budget(TRANSFER_TIMEOUT_MS),
      peer: `the registry ${url.host} for the chart ${this.label}`,
      remedy: 'A function in a VPC needs a route through NAT or a proxy, or for ECR the VPC endpoints ecr.dkr and s3',
      limit: { bytes: LIMITS.chartBytes, message },
    }).finally(() => agent.destroy());
  }

  /** The Authorization header that meets a challenge. */
  async #answer(challenge: string): Promise<string | undefined> {
    const { username = '', password = '' } = this.#credentials;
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
