// Helm looks for a release's records by label, several times in each run. Unless the API server can answer that from its
// cache, it reads every Secret in the namespace each time. So in a crowded namespace Helm talks to this proxy, which reads
// the records by name and passes all else on.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { KubeClient } from '../kube/client/client.ts';
import { kubeconfigOf } from '../kube/client/connection.ts';
import { messageOf } from '../runtime/errors.ts';
import { readRecordSecrets } from './release/records.ts';
import type { Release } from './release/release.ts';

/** The API server itself gives up on a call after a minute. */
const ANSWER_TIMEOUT_MS = 65_000;
/** How Helm asks for a release's history, or for its revisions with one status. */
const RECORD_SELECTOR = /^name=([^,]+),owner=helm(?:,status=([\w-]+))?$/;

/** Gives `work` a kubeconfig that is good until `work` ends. */
export async function withApiProxy<T>(release: Release, work: (kubeconfig: string) => Promise<T>): Promise<T> {
  // The proxy adds our credentials, so it serves only who knows this prefix.
  const prefix = `/${randomUUID()}`;
  const server = http.createServer(async (request, response) => {
    try {
      if (!request.url?.startsWith(`${prefix}/`)) response.writeHead(404).end();
      else await serve(release, request.url.slice(prefix.length), request, response);
    } catch (error) {
      if (response.headersSent) return response.destroy();
      const message = `the server is currently unable to handle the request: ${messageOf(error)}`;
      // With this, Helm repeats a read as it would after a broken connection.
      if (request.method === 'GET') response.setHeader('retry-after', '1');
      reply(response, 503, { kind: 'Status', status: 'Failure', reason: 'ServiceUnavailable', code: 503, message });
    }
  });
  // Helm would lose a call on a connection that we had just closed.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`;
    const { namespace } = release.client.connection;
    return await work(await kubeconfigOf({ server: url, tls: {}, namespace, token: async () => undefined }));
  } finally {
    server.close().closeAllConnections();
  }
}

async function serve(
  release: Release,
  path: string,
  request: http.IncomingMessage,
  response: http.ServerResponse,
): Promise<void> {
  const { pathname, searchParams } = new URL(`http://proxy${path}`);
  const [, name, status] = RECORD_SELECTOR.exec(searchParams.get('labelSelector') ?? '') ?? [];
  const isList = request.method === 'GET' && pathname === `/api/v1/namespaces/${release.namespace}/secrets`;
  if (!isList || name !== release.name || searchParams.has('watch'))
    return passOn(release.client, path, request, response);

  const known = release.history.map(({ number }) => number);
  const records = await readRecordSecrets(release.client, release, known);
  const items = records.filter(({ metadata }) => !status || metadata.labels?.status === status);
  reply(response, 200, { kind: 'SecretList', items });
}

/** As a stream, since Helm watches its hooks. */
async function passOn(
  client: KubeClient,
  path: string,
  request: http.IncomingMessage,
  response: http.ServerResponse,
): Promise<void> {
  const { host: _host, connection: _connection, ...helms } = request.headers;
  const { url, headers, ...target } = await client.targetOf(path);
  const options = { ...target, method: request.method, headers: { ...helms, ...headers } };
  const outgoing = (url.protocol === 'https:' ? https : http).request(url, options);
  response.on('close', () => response.writableFinished || outgoing.destroy());
  // After the answer has begun, its own stream reports a broken connection.
  request.pipe(outgoing.on('error', () => {}));
  const timer = setTimeout(() => outgoing.destroy(new Error('timed out')), ANSWER_TIMEOUT_MS);
  const [answer] = (await once(outgoing, 'response').finally(() => clearTimeout(timer))) as [http.IncomingMessage];
  response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
  await pipeline(answer, response);
}

function reply(response: http.ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ apiVersion: 'v1', ...body }));
}
