import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import tls from 'node:tls';
import { expect, test } from '@jest/globals';
import { fails, startHarness, succeeds, unique } from '../../support/index.ts';
import { configMap } from '../resources/kube-manifest/objects.ts';

const h = await startHarness();
const Namespace = await h.namespace();
const { server, ca } = h.sandbox.description;
const create = (access, harness = h) =>
  harness.resource().create({ Namespace, Manifest: configMap(unique('x')), ...access });

function kubeconfig(user, cluster = {}) {
  return JSON.stringify({
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority-data': btoa(ca), ...cluster } }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  });
}
const quickStartUser = {
  exec: {
    apiVersion: 'client.authentication.k8s.io/v1alpha1',
    command: 'aws-iam-authenticator',
    args: ['token', '-i', 'sandbox'],
  },
};

/** A CONNECT proxy that leads only to the sandbox's API server. */
async function withProxy(work) {
  const { port, hostname } = new URL(server);
  const tunnels = [];
  const proxy = http.createServer().on('connect', (request, client) => {
    const upstream = net.connect(Number(port), hostname, () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const socket of [client, upstream]) socket.on('error', () => {});
    client.pipe(upstream).pipe(client);
    tunnels.push({ target: request.url, client, upstream });
  });
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  try {
    await work(`http://127.0.0.1:${proxy.address().port}`);
    return new Set(tunnels.map(({ target }) => target));
  } finally {
    for (const { client, upstream } of tunnels) for (const socket of [client, upstream]) socket.destroy();
    proxy.close();
  }
}

test("the Quick Start's kubeconfig connects, under its own KMS context alone", async () => {
  const KubeConfigPath = `s3://kubeconfigs/${unique('config')}`;
  await h.sandbox.putKubeconfig(KubeConfigPath, { kmsContext: 'team', text: kubeconfig(quickStartUser) });
  await succeeds(create({ KubeConfigPath, KubeConfigKmsContext: 'team' }));
  const resource = h.resource();
  await fails(resource.create({ KubeConfigPath, Manifest: configMap('x') }), /KubeConfigKmsContext/);
  await succeeds(resource.delete());
});

test('a wrong certificate authority is named as the cause', async () => {
  const other = tls.rootCertificates[0];
  await fails(
    create(await h.storeKubeconfig(kubeconfig(quickStartUser, { 'certificate-authority-data': btoa(other) }))),
    /^TLS with the Kubernetes API.*certificate authority/,
  );
});

test('proxy-url and HTTPS_PROXY carry the calls, and NO_PROXY exempts a host', async () => {
  const api = new Set([new URL(server).host]);
  const through = (env) => async (proxy) =>
    succeeds(create({}, await startHarness({ env: { HTTPS_PROXY: proxy, ...env } })));
  expect(
    await withProxy(async (proxy) =>
      succeeds(create(await h.storeKubeconfig(kubeconfig(quickStartUser, { 'proxy-url': proxy })))),
    ),
  ).toEqual(api);
  expect(await withProxy(through({}))).toEqual(api);
  expect(await withProxy(through({ NO_PROXY: '127.0.0.1' }))).toEqual(new Set());
});

test('a client certificate is presented', async () => {
  const { certFile, keyFile } = h.sandbox.description;
  const [cert, key] = [certFile, keyFile].map((file) => readFileSync(file));
  const presented = new Set();
  const front = https.createServer({ cert, key, requestCert: true, rejectUnauthorized: false }, (request, response) => {
    presented.add(request.socket.getPeerCertificate().fingerprint256);
    response.writeHead(400).end();
  });
  await new Promise((resolve) => front.listen(0, '127.0.0.1', resolve));
  const user = { 'client-certificate-data': cert.toString('base64'), 'client-key-data': key.toString('base64') };
  await fails(
    create(await h.storeKubeconfig(kubeconfig(user, { server: `https://127.0.0.1:${front.address().port}` }))),
    /HTTP 400/,
  );
  front.close();
  expect(presented).toEqual(new Set([new X509Certificate(cert).fingerprint256]));
});
