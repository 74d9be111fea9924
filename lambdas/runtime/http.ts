import http from 'node:http';
import https from 'node:https';
import { Failure, messageOf, Unreachable } from './errors.ts';

const CONNECT_TIMEOUT_MS = 5000;
const LONGEST_IDLE_MS = 4000;
const lastUsed = new WeakMap<http.Agent, number>();
const CERTIFICATE_ERROR = /CERT|SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|^ERR_OSSL|^ERR_SSL/;

export interface HttpRequest {
  url: URL;
  /** Sent as it is, in place of the URL's normalised path and query. */
  path?: string;
  method?: string;
  headers?: http.OutgoingHttpHeaders;
  body?: string | Uint8Array;
  agent?: http.Agent;
  /** For the whole exchange. */
  timeoutMs: number;
  /** Names the other end in errors, such as `the Kubernetes API at host`. */
  peer: string;
  /** Ends the message when the other end cannot be reached. */
  remedy?: string;
  limit?: { bytes: number; message: string };
}

export interface HttpResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

/** No connection was made, so the other end cannot have acted. */
export class NeverConnected extends Unreachable {}

/** The other end is not who we were told it is. */
export class TlsFailure extends Failure {}

/** One exchange, with a connect and a total timeout. Any status is a response; no response is a Failure. */
export function send(request: HttpRequest): Promise<HttpResponse> {
  const { url, method = 'GET', body, agent, limit } = request;
  const headers =
    body === undefined ? request.headers : { ...request.headers, 'content-length': Buffer.byteLength(body) };
  if (agent) dropIdleSockets(agent);
  const path = request.path ?? url.pathname + url.search;
  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, { method, path, headers, agent });
    let connected = false;
    const stopTimers = (): void => {
      clearTimeout(connectTimer);
      clearTimeout(totalTimer);
    };
    const fail = (error: Error): void => {
      stopTimers();
      outgoing.destroy();
      reject(error instanceof Failure ? error : classify(error, request, connected));
    };
    const failAfter = (ms: number, what: string): NodeJS.Timeout =>
      setTimeout(() => fail(new Error(`timed out, no ${what} in ${Math.ceil(ms / 1000)}s`)), ms);
    const connectTimer = failAfter(CONNECT_TIMEOUT_MS, 'connection');
    const totalTimer = failAfter(request.timeoutMs, 'answer');

    outgoing.on('error', fail).on('socket', (socket) => {
      const onConnect = (): void => {
        connected = true;
        clearTimeout(connectTimer);
      };
      if (!socket.connecting) onConnect();
      else socket.once(url.protocol === 'https:' ? 'secureConnect' : 'connect', onConnect);
    });
    outgoing.on('response', (incoming) => {
      const chunks: Buffer[] = [];
      let size = 0;
      incoming.on('error', fail).on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (limit && size > limit.bytes) fail(new Failure(limit.message));
        else chunks.push(chunk);
      });
      incoming.on('end', () => {
        stopTimers();
        resolve({ status: incoming.statusCode ?? 0, headers: incoming.headers, body: Buffer.concat(chunks) });
      });
    });
    outgoing.end(body);
  });
}

/** A frozen function does not notice that the other end has closed a connection, and would lose its next call on it. */
function dropIdleSockets(agent: http.Agent): void {
  const now = Date.now();
  if (now - (lastUsed.get(agent) ?? now) > LONGEST_IDLE_MS) {
    for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
  }
  lastUsed.set(agent, now);
}

function classify(error: NodeJS.ErrnoException, { peer, remedy }: HttpRequest, connected: boolean): Failure {
  if (CERTIFICATE_ERROR.test(error.code ?? '')) {
    return new TlsFailure(
      `TLS with ${peer} failed: ${messageOf(error)}. Check the certificate authority that you gave for it`,
      {
        cause: error,
      },
    );
  }
  const message = `Cannot reach ${peer}: ${messageOf(error)}${remedy ? `. ${remedy}` : ''}`;
  return new (connected ? Unreachable : NeverConnected)(message, { cause: error });
}
