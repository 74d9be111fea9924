// The API server tunnels all that is meant for a pod or a node to here, so nothing leaves this machine.
// Webhooks allow everything, aggregated APIs are empty, and a container's log is one line.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import { createSecureContext } from 'node:tls';
import type { V1SecretList } from '@kubernetes/client-node';
import type { Authority } from '../cluster/certificates.ts';
import { jsonReply, respondWith } from '../http.ts';
import type { HttpReply, KubeApi } from '../types.ts';
import { NODE_ADDRESS } from './behaviour.ts';

type KeyPair = { cert: string; key: string };

/** Returns the way to stop. */
export async function serveClusterNetwork(
  socketPath: string,
  kube: KubeApi,
  authority: Authority,
  nodeKeys: KeyPair,
): Promise<() => void> {
  const keysFor = async (host: string): Promise<KeyPair> =>
    (await keysInSecrets(kube, host)) ?? authority.issue(`DNS:${host.replace(/[^\w.-]/g, '')}`);
  const node = https.createServer(nodeKeys, respondWith(answer));
  // No default certificate: OpenSSL would offer it in place of a chart's whose key is of another type.
  const pods = https.createServer(
    {
      SNICallback: (host, done) =>
        keysFor(host)
          .then(createSecureContext)
          .then((context) => done(null, context), done),
    },
    respondWith(answer),
  );
  const tunnels = new Set<Duplex>();
  const proxy = http.createServer().on('connect', ({ url }, socket) => {
    tunnels.add(socket.on('close', () => tunnels.delete(socket)).on('error', () => {}));
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    (url?.startsWith(`${NODE_ADDRESS}:`) ? node : pods).emit('connection', socket);
  });
  await once(proxy.listen(socketPath), 'listening');
  return () => {
    proxy.close();
    for (const tunnel of tunnels) tunnel.destroy();
  };
}

function answer({ method, url = '' }: http.IncomingMessage, body: Buffer): HttpReply {
  if (method === 'POST') {
    const { apiVersion, kind, request } = JSON.parse(body.toString());
    const converted = request.objects?.map((object: object) => ({ ...object, apiVersion: request.desiredAPIVersion }));
    const decision = converted ? { result: { status: 'Success' }, convertedObjects: converted } : { allowed: true };
    return jsonReply(200, { apiVersion, kind, response: { uid: request.uid, ...decision } });
  }
  if (url.startsWith('/containerLogs/')) return { status: 200, body: 'No container runs in the sandbox.\n' };
  const groupVersion = /^\/apis\/([^/?]+\/[^/?]+)(\?|$)/.exec(url)?.[1];
  if (!groupVersion) return { status: 404 };
  // Clients take a group with no resource at all for a broken one.
  const resources = [{ name: 'standins', singularName: '', kind: 'StandIn', namespaced: false, verbs: ['get'] }];
  return jsonReply(200, { apiVersion: 'v1', kind: 'APIResourceList', groupVersion, resources });
}

/** A chart that makes its own certificate keeps it in a Secret, which its pod would have mounted. */
async function keysInSecrets(kube: KubeApi, host: string): Promise<KeyPair | undefined> {
  const path = `/api/v1/namespaces/${encodeURIComponent(host.split('.')[1] ?? 'default')}/secrets`;
  const { items } = await kube.call<V1SecretList>('GET', path);
  const files = items.flatMap(({ data = {} }) => Object.values(data).map((value) => atob(value)));
  const certs = files.filter((text) => text.includes('BEGIN CERTIFICATE'));
  const keys = files.filter((text) => text.includes('PRIVATE KEY'));
  return certs.flatMap((cert) => keys.map((key) => ({ cert, key }))).find((pair) => serves(pair, host));
}

function serves({ cert, key }: KeyPair, host: string): boolean {
  try {
    const certificate = new X509Certificate(cert);
    return Boolean(certificate.checkHost(host)) && certificate.checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}
