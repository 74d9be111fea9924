// Every AWS SDK call goes through here: one time budget, our HTTP client, and errors that name a remedy.
import { Readable } from 'node:stream';
import { sharedAgent } from '../runtime/agent.ts';
import { Failure, messageOf, TransientFailure, Unreachable } from '../runtime/errors.ts';
import { type HttpRequest, send } from '../runtime/http.ts';
import type { Scope } from '../runtime/resource.ts';
import { NEW_POLICY_PATIENCE_MS } from './signing.ts';

const CALL_TIMEOUT_MS = 20_000;
const DENIED = /AccessDenied|Unauthorized|Forbidden/;
// What the SDK names an error whose response has no body.
const NO_CODE = /^(Unknown|\d+$)/;
const BUSY = /Throttl|TooManyRequests|RequestLimitExceeded|SlowDown|RequestTimeout/;

/** The CLI has no request to log or redact, so a clock is all that a call needs. */
export type Timed = Pick<Scope, 'clock'>;

export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

export interface AwsCall {
  /** As people call it, such as `Secrets Manager`. */
  service: string;
  /** The IAM action, such as `secretsmanager:GetSecretValue`. */
  action: string;
  /** What the call is about, as the user wrote it. */
  resource: string;
  /** Completes `Cannot ...`, such as `read the secret db`. */
  doing: string;
  /** The VPC endpoint's service name, where it is not the action's prefix. */
  endpoint?: string;
  region?: string;
  credentials?: AwsCredentials;
  /** What to do, by AWS error code. */
  remedies?: Record<string, string>;
  timeoutMs?: number;
  /** On the size of the response. */
  limit?: HttpRequest['limit'];
}

interface SdkRequest {
  protocol: string;
  hostname: string;
  port?: number;
  method: string;
  path: string;
  query?: Record<string, string | string[] | null>;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

/** What the constructor of any SDK client takes. */
export interface ClientConfig {
  region?: string;
  credentials?: AwsCredentials;
  requestHandler: { handle(request: SdkRequest): Promise<{ response: unknown }> };
}

/** Runs `work`, which makes a client from `config` and sends one command. */
export async function callAws<T>(scope: Timed, call: AwsCall, work: (config: ClientConfig) => Promise<T>): Promise<T> {
  const budgetMs = scope.clock.budget(call.timeoutMs ?? CALL_TIMEOUT_MS);
  const endsAt = Date.now() + budgetMs;
  const requestHandler = { handle: (request: SdkRequest) => exchange(call, request, endsAt) };
  let timer: NodeJS.Timeout | undefined;
  // Each exchange times out by itself; this also covers the SDK's pauses between attempts.
  const overdue = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => reject(new Unreachable(`Cannot ${call.doing}: ${call.service} timed out`)),
      budgetMs + 200,
    );
  });
  try {
    return await Promise.race([work({ region: call.region, credentials: call.credentials, requestHandler }), overdue]);
  } catch (error) {
    throw error instanceof Failure ? error : explain(call, error);
  } finally {
    clearTimeout(timer);
  }
}

/** AWS's own code for a Failure of `callAws`, such as `NoSuchKey`. */
export function awsErrorCode(error: unknown): string | undefined {
  return error instanceof Failure && error.cause instanceof Error ? error.cause.name : undefined;
}

/** For a `catch`: gives undefined for these AWS error codes, and throws anything else. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (codes.includes(awsErrorCode(error) ?? '')) return undefined;
    throw error;
  };
}

/** Undefined for a plain name or id, which leaves the choice to the SDK. */
export function regionOfArn(arn: string): string | undefined {
  return /^arn:[\w-]+:[\w-]+:([a-z0-9-]+):/.exec(arn)?.[1];
}

async function exchange(call: AwsCall, request: SdkRequest, endsAt: number): Promise<{ response: unknown }> {
  const url = new URL(`${request.protocol}//${request.hostname}${request.port ? `:${request.port}` : ''}`);
  const { 'content-length': _length, ...headers } = request.headers;
  const response = await send({
    url,
    path: request.path + queryString(request.query ?? {}),
    method: request.method,
    headers,
    body: request.body ?? (request.method === 'PUT' || request.method === 'POST' ? '' : undefined),
    agent: await sharedAgent(url),
    timeoutMs: Math.max(1, endsAt - Date.now()),
    peer: `${call.service} at ${url.host} to ${call.doing}`,
    remedy: networkRemedy(call),
    limit: call.limit,
  });
  const body = Readable.from([response.body], { objectMode: false });
  return { response: { statusCode: response.status, headers: response.headers, body } };
}

function networkRemedy(call: AwsCall): string {
  // The command uses this code too, far from any VPC.
  if (!process.env.AWS_LAMBDA_FUNCTION_NAME) return 'Check the network, the region and any proxy';
  const endpoint = call.endpoint ?? call.action.split(':')[0];
  return `A function in a VPC needs a route through NAT, or the VPC endpoint for ${endpoint}`;
}

function queryString(query: NonNullable<SdkRequest['query']>): string {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values].flat().map((value) => (value === null ? encode(key) : `${encode(key)}=${encode(value)}`)),
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

/** Percent-encodes all but the unreserved characters, as AWS signs them. */
export function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

function explain(call: AwsCall, error: unknown): Failure {
  const { name = 'Error', $metadata } = error as { name?: string; $metadata?: { httpStatusCode?: number } };
  const status = $metadata?.httpStatusCode ?? 0;
  const said = describe(call.service, name, status, error);
  const fact = `Cannot ${call.doing}: ${said}`;
  const remedy = call.remedies?.[name];
  const options = { cause: error };
  if (DENIED.test(name) || (status === 403 && NO_CODE.test(name))) {
    const grant = `Grant ${call.action} on ${call.resource} to the caller's role${remedy ? `. ${remedy}` : ''}`;
    return new TransientFailure(`${fact}. ${grant}`, { ...options, patienceMs: NEW_POLICY_PATIENCE_MS });
  }
  if (BUSY.test(name) || status === 429 || status >= 500) return new TransientFailure(fact, options);
  return new Failure(remedy ? `${fact}. ${remedy}` : fact, options);
}

function describe(service: string, name: string, status: number, error: unknown): string {
  // A parser's message quotes the response, which may hold a secret.
  if (error instanceof SyntaxError || /Deserialization error/.test(messageOf(error))) {
    return `${service} gave an unreadable answer (HTTP ${status})`;
  }
  const message = messageOf(error).replace(/[.\s]+$/, '');
  if (status === 0) return message;
  const code = NO_CODE.test(name) ? `HTTP ${status}` : name;
  return `${service} answered ${code}${message && !message.startsWith('Unknown') ? ` (${message})` : ''}`;
}
