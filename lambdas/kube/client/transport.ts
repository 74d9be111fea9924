// Raw JSON over keep-alive connections, with the retries that are safe for any call.

import type http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Json, parseJson, stringifyJson } from '../../contract/json.ts';
import { createAgent } from '../../runtime/agent.ts';
import { digest } from '../../runtime/digest.ts';
import { Failure, messageOf, TransientFailure } from '../../runtime/errors.ts';
import { type HttpRequest, type HttpResponse, NeverConnected, send } from '../../runtime/http.ts';
import type { Scope } from '../../runtime/resource.ts';
import { ApiTrouble, failureOf, hasStatus, isAccessDenied } from './api-failure.ts';
import type { Call } from './call.ts';
import type { Connection } from './connection.ts';
import { callReadOnly } from './read-only.ts';
import { Warnings } from './warnings.ts';

const CALL_TIMEOUT_MS = 35_000; // a webhook may take 30 s
const QUICK_RETRIES_MS = 5000;
/** A new access entry takes a moment to reach every API server. */
const ACCESS_PATIENCE_MS = 8000;
const CACHED_AGENTS = 4;

const agents = new Map<string, Promise<http.Agent>>();

export class Transport {
  readonly scope: Scope;
  readonly connection: Connection;
  readonly warnings: Warnings;
  #agent: Promise<http.Agent> | undefined;
  /** Once an object could be read or written, a 403 is final. */
  #wasAdmitted = false;

  constructor(scope: Scope, connection: Connection) {
    this.scope = scope;
    this.connection = connection;
    this.warnings = new Warnings(scope.log);
  }

  call<T = Json>(call: Call): Promise<T> {
    const { readOnly } = this.scope;
    return readOnly ? (callReadOnly(readOnly, call, (allowed) => this.#call(allowed)) as Promise<T>) : this.#call(call);
  }

  async #call<T = Json>(call: Call): Promise<T> {
    const { clock } = this.scope;
    const startedAt = Date.now();
    for (let attempt = 0; ; attempt++) {
      // A call that is under way when a grant comes into force may still be refused.
      const wasAdmitted = this.#wasAdmitted;
      const reply = await this.#send(call).catch(asFailure);
      if (!(reply instanceof Failure) && reply.status < 300) {
        this.#wasAdmitted ||= call.subject !== undefined;
        // A read is warned about kinds that we only look through, and that the user may never have named.
        if ((call.method ?? 'GET') !== 'GET')
          this.warnings.fromHeader(call.subject ?? call.path, reply.headers.warning);
        return (call.isText ? reply.body.toString() : readBody(reply, call)) as T;
      }
      const failure = reply instanceof Failure ? reply : failureOf(reply, call.subject ?? call.path);
      if (hasStatus(failure, 401)) await this.connection.token(true);
      this.#wasAdmitted ||= !(reply instanceof Failure) && reply.status === 404 && call.subject !== undefined;
      const retryAfterMs =
        reply instanceof Failure ? 0 : Math.min(Number(reply.headers['retry-after']) * 1000 || 0, 30_000);
      const pauseMs = Math.max(retryAfterMs, Math.min(50 * 2 ** attempt, 2000) * (0.5 + Math.random()));
      const isFinal = wasAdmitted && hasStatus(failure, 403);
      const isPatient =
        !isFinal && Date.now() - startedAt < this.#patienceMs(failure, call, !(reply instanceof Failure));
      if (!isPatient || pauseMs >= clock.remainingMs) throw failure;
      await sleep(pauseMs);
    }
  }

  /** Where a call for this path goes, and the headers that say who we are. */
  async #targetOf(path: string): Promise<Pick<HttpRequest, 'url' | 'path' | 'headers' | 'agent'>> {
    const { server, impersonate } = this.connection;
    const url = new URL(server);
    const token = await this.connection.token();
    this.#agent ??= agentFor(url, this.connection);
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(impersonate && { 'impersonate-user': impersonate.user, 'impersonate-group': impersonate.groups }),
    };
    return { url, path: url.pathname.replace(/\/$/, '') + path, headers, agent: await this.#agent };
  }

  /** A client certificate is bound to its connections, so those end with the request. */
  async close(): Promise<void> {
    if (this.connection.tls.key) (await this.#agent?.catch(() => undefined))?.destroy();
  }

  #patienceMs(failure: Failure, call: Call, wasAnswered: boolean): number {
    if (isAccessDenied(failure)) return call.optional ? 0 : ACCESS_PATIENCE_MS;
    if (!(failure instanceof TransientFailure)) return 0;
    if (call.optional) return wasAnswered && failure.patienceMs !== Infinity ? 0 : 200;
    // A lost reply to a patch that is not idempotent: only the step, which reads first, may repeat it.
    const mayHaveActed = !(failure instanceof NeverConnected) && failure.patienceMs !== Infinity;
    if (mayHaveActed && call.contentType === 'application/json-patch+json') return 0;
    return failure.patienceMs === Infinity ? Infinity : QUICK_RETRIES_MS;
  }

  async #send(call: Call): Promise<HttpResponse> {
    const query = Object.entries(call.query ?? {}).flatMap(([key, value]) =>
      value === undefined ? [] : `${key}=${encodeURIComponent(value)}`,
    );
    const target = await this.#targetOf(call.path + (query.length > 0 ? `?${query.join('&')}` : ''));
    return send({
      ...target,
      method: call.method,
      headers: {
        accept: call.accept ?? 'application/json',
        'user-agent': 'cfn-kube',
        ...(call.body !== undefined && { 'content-type': call.contentType ?? 'application/json' }),
        ...target.headers,
      },
      body: call.body === undefined ? undefined : stringifyBody(call.body),
      timeoutMs: this.scope.clock.budget(call.optional ? 10_000 : CALL_TIMEOUT_MS),
      peer: `the Kubernetes API at ${target.url.host}`,
      remedy:
        "Check the route from the function's subnets, and that the cluster's security group admits it on port 443",
    });
  }
}

function agentFor(url: URL, { tls, proxyUrl }: Connection): Promise<http.Agent> {
  if (tls.key || proxyUrl) return createAgent(url, tls, proxyUrl);
  const key = digest([url.origin, tls], 64);
  if (!agents.has(key) && agents.size >= CACHED_AGENTS) agents.clear();
  const agent = agents.get(key) ?? createAgent(url, tls);
  agents.set(key, agent);
  return agent;
}

/** The server reads an apply patch as YAML, which refuses or folds these characters unless they are escaped. */
function stringifyBody(body: unknown): string {
  return stringifyJson(body).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function readBody({ body }: HttpResponse, { subject, path }: Call): Json {
  try {
    return body.length === 0 ? null : parseJson(body.toString());
  } catch {
    throw new ApiTrouble(`${subject ?? path}: the reply is not JSON. Check that the server is a Kubernetes API`, {
      patienceMs: 10_000,
    });
  }
}

function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (/^ERR_OSSL/.test(String((error as NodeJS.ErrnoException).code))) {
    return new Failure(`The kubeconfig's client certificate or key is not usable: ${messageOf(error)}`);
  }
  throw error;
}
