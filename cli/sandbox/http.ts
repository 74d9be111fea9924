import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../lambdas/runtime/errors.ts';
import type { HttpReply } from './types.ts';

export type Responder = (request: http.IncomingMessage, body: Buffer) => Promise<HttpReply> | HttpReply;

export interface Listening {
  url: string;
  close(): Promise<void>;
}

export function jsonReply(status: number, body: unknown, headers: HttpReply['headers'] = {}): HttpReply {
  return { status, headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(body) };
}

export function respondWith(responder: Responder): http.RequestListener {
  return async (request, response) => {
    const reply = await buffer(request)
      .then((body) => responder(request, body))
      .catch((error) => jsonReply(500, { message: `The sandbox failed: ${messageOf(error)}` }));
    response.writeHead(reply.status, reply.headers).end(reply.body);
  };
}

/** Listens on loopback, by default on a free port. */
export async function listen(listener: http.RequestListener, tls?: https.ServerOptions, port = 0): Promise<Listening> {
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  // A frozen function cannot notice that its idle connection was closed.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as net.AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

const handedOut = new Set<number>();

/** Below the ephemeral range, so that no outgoing connection takes it before its server starts. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(15_000, 32_000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const probe = net.createServer();
    try {
      await once(probe.listen(port, '127.0.0.1'), 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}

/** Without the headers that describe one connection. */
export function endToEnd(headers: http.IncomingHttpHeaders): http.IncomingHttpHeaders {
  const { connection: _connection, 'transfer-encoding': _encoding, expect: _expect, ...rest } = headers;
  return rest;
}
