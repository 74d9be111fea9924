import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { readCall } from '../../cli/sandbox/aws/call.ts';
import { endToEnd, listen } from '../../cli/sandbox/http.ts';
import type { AwsCall } from '../../cli/sandbox/index.ts';

/** `service` and `operation` mean something only in front of AWS. */
export interface ProxiedRequest extends AwsCall {
  /** With the query. */
  path: string;
  /** Neither a read nor a dry run. */
  isWrite: boolean;
  at: number;
  /** Set once there is a reply. */
  status?: number;
}

export type Fault =
  | 'reset'
  | 'blackhole'
  | { delayMs: number }
  /** A reply of the proxy's own. A body that is not text is sent as JSON. */
  | { status: number; headers?: Record<string, string>; body?: unknown }
  /** The request takes effect, then this runs, and the reply is lost. */
  | { loseReply: () => unknown }
  | undefined;

/** Undefined lets the request through. */
export type FaultHook = (request: ProxiedRequest) => Fault | Promise<Fault>;

export interface FaultProxy {
  url: string;
  requests: ProxiedRequest[];
  /** May be replaced at any time. */
  hook: FaultHook | undefined;
  close(): Promise<void>;
}

/** Records requests and forwards them to `target`, but for the faults that the hook asks for. */
export async function startFaultProxy(
  target: string,
  hook?: FaultHook,
  tls?: { ca: string; cert: Buffer; key: Buffer },
): Promise<FaultProxy> {
  const client = tls ? https : http;
  const agent = new client.Agent({ keepAlive: true, ca: tls?.ca });

  const handle = async (incoming: http.IncomingMessage, response: http.ServerResponse) => {
    const call = readCall(incoming, Buffer.concat(await incoming.toArray()));
    const isWrite = !['GET', 'HEAD'].includes(call.method) && !call.url.searchParams.has('dryRun');
    const request: ProxiedRequest = { ...call, path: incoming.url ?? '/', isWrite, at: Date.now() };
    proxy.requests.push(request);
    const fault = (await proxy.hook?.(request)) ?? { delayMs: 0 };
    if (fault === 'blackhole') return;
    if (fault === 'reset') return response.destroy();
    if ('status' in fault) {
      const { status, headers, body = '' } = fault;
      request.status = status;
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      return response.end(typeof body === 'string' ? body : JSON.stringify(body));
    }
    if ('delayMs' in fault && fault.delayMs) await sleep(fault.delayMs, undefined, { ref: false });
    const options = { method: call.method, path: request.path, headers: endToEnd(call.headers), agent };
    const outgoing = client.request(target, options, async (reply) => {
      request.status = reply.statusCode;
      if ('loseReply' in fault) {
        reply.resume();
        await fault.loseReply();
        response.destroy();
      } else if (response.destroyed) {
        reply.destroy(); // the caller was killed meanwhile
      } else {
        response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers));
        // A watch may say nothing for a long time.
        if (call.url.searchParams.has('watch')) response.flushHeaders();
        reply.on('error', () => response.destroy()).pipe(response.on('close', () => reply.destroy()));
      }
    });
    outgoing.on('error', () => response.destroy()).end(call.body);
  };

  const server = await listen((request, response) => handle(request, response).catch(() => response.destroy()), tls);
  const proxy: FaultProxy = {
    url: server.url,
    requests: [],
    hook,
    close: () => server.close().then(() => agent.destroy()),
  };
  return proxy;
}

/** The fault for the first `count` requests that match. */
export function first(count: number, fault: Fault, matches = (_request: ProxiedRequest) => true): FaultHook {
  let seen = 0;
  return (request) => (matches(request) && ++seen <= count ? fault : undefined);
}

/** Lets the `n`th write take effect, runs `action` (such as killing the worker), and loses the reply. */
export function afterWrite(n: number, action: () => unknown): FaultHook {
  let writes = 0;
  return ({ isWrite }) => (isWrite && ++writes === n ? { loseReply: action } : undefined);
}

/** Holds the first request that matches while `meanwhile` runs, and resolves to what that gives. */
export function holdOnce<T>(
  proxy: FaultProxy,
  matches: (request: ProxiedRequest) => boolean,
  meanwhile: () => Promise<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    proxy.hook = async (request) => {
      if (!matches(request)) return undefined;
      proxy.hook = undefined;
      await meanwhile().then(resolve, reject);
      return undefined;
    };
  });
}
