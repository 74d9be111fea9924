import { createHash, createHmac } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { SignatureV4 } from '@smithy/signature-v4';
import { createAuthority } from '../../../cli/sandbox/cluster/certificates.ts';
import { SECRET_KEY } from '../../../cli/sandbox/index.ts';
import { eventually, startHarness, unique } from '../../support/index.ts';

const h = await startHarness({ functions: [] });
const namespace = await h.namespace();
const core = `/api/v1/namespaces/${namespace}`;
const create = (object, ns = namespace) => h.kubectl(['create', '-n', ns, '-f', '-'], JSON.stringify(object));
const reaches = (path, expected) => eventually(async () => expect(await h.get(path)).toMatchObject(expected) ?? true);
const podSpec = (image, restartPolicy = 'Always') => ({ restartPolicy, containers: [{ name: 'main', image }] });
await eventually(() => h.get(`${core}/serviceaccounts/default`));

class Sha256 {
  constructor(key) {
    this.hash = key ? createHmac('sha256', key) : createHash('sha256');
  }
  update(data) {
    this.hash.update(data);
  }
  async digest() {
    return this.hash.digest();
  }
}

test.each([
  ['a fresh token', {}, true],
  ['a token signed 14 minutes ago', { ageMinutes: 14 }, true],
  ['a token signed 16 minutes ago', { ageMinutes: 16 }, false],
  ['a token for another cluster', { cluster: 'nobody-knows-this' }, false],
  ['a token with a wrong signature', { secret: 'wrong' }, false],
])('authentication of %s', async (_name, { ageMinutes = 0, cluster = 'sandbox', secret = SECRET_KEY }, expected) => {
  const hostname = 'sts.us-east-1.amazonaws.com';
  const credentials = { accessKeyId: 'AKIATEST', secretAccessKey: secret, sessionToken: 'a+b/c=' };
  const signer = new SignatureV4({ credentials, region: 'us-east-1', service: 'sts', sha256: Sha256 });
  const headers = { host: hostname, 'x-k8s-aws-id': cluster };
  const { query } = await signer.presign(
    { method: 'GET', hostname, path: '/', headers, query: { Action: 'GetCallerIdentity', Version: '2011-06-15' } },
    { expiresIn: 60, signingDate: new Date(Date.now() - ageMinutes * 60_000) },
  );
  const token = `k8s-aws-v1.${Buffer.from(`https://${hostname}/?${new URLSearchParams(query)}`).toString('base64url')}`;
  const { status } = await h.kube.call('POST', '/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token } });
  expect(status.authenticated ?? false).toBe(expected);
});

const waiting = (reason) => ({ containerStatuses: [{ ready: false, state: { waiting: { reason } } }] });

test.concurrent.each([
  ['web', 'Always', { phase: 'Running', containerStatuses: [{ ready: true }] }],
  ['web:sandbox-slow-2', 'Always', { phase: 'Running' }],
  ['web:sandbox-slow-600', 'Always', waiting('ContainerCreating')],
  ['web:sandbox-missing', 'Always', waiting('ImagePullBackOff')],
  ['web:sandbox-crash', 'Always', waiting('CrashLoopBackOff')],
  ['web:sandbox-unschedulable', 'Always', { conditions: [{ reason: 'Unschedulable' }] }],
  ['task', 'Never', { phase: 'Succeeded' }],
  ['task:sandbox-fail', 'Never', { phase: 'Failed' }],
])('a pod of %s gets its status, and can be deleted', async (image, restartPolicy, status) => {
  const name = unique('pod');
  await h.kube.call('POST', `${core}/pods`, { metadata: { name }, spec: podSpec(image, restartPolicy) });
  await reaches(`${core}/pods/${name}`, { status });
  await h.kube.call('DELETE', `${core}/pods/${name}`);
  await eventually(async () => !(await h.get(`${core}/pods/${name}`)));
});

test.concurrent.each([
  ['apps/v1', 'DaemonSet', { numberAvailable: 1 }],
  ['apps/v1', 'StatefulSet', { readyReplicas: 1 }],
  ['batch/v1', 'Job', { succeeded: 1 }],
])('the real controller takes a %s %s to its goal', async (apiVersion, kind, status) => {
  const name = kind.toLowerCase();
  const template = { metadata: { labels: { name } }, spec: podSpec('web', kind === 'Job' ? 'Never' : 'Always') };
  const selector = kind === 'Job' ? undefined : { matchLabels: { name } };
  await create({ apiVersion, kind, metadata: { name }, spec: { selector, template } });
  await reaches(`/apis/${apiVersion}/namespaces/${namespace}/${name}s/${name}`, { status });
  expect(await h.kubectl(['logs', '-n', namespace, `${name}/${name}`])).toContain('No container runs');
});

test.concurrent('a claim is bound, and its volume goes with it', async () => {
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName: 'gp3', resources: { requests: { storage: '1Gi' } } };
  const { metadata } = await h.kube.call('POST', `${core}/persistentvolumeclaims`, {
    metadata: { name: 'data' },
    spec,
  });
  await reaches(`${core}/persistentvolumeclaims/data`, { status: { phase: 'Bound' } });
  await h.kube.call('DELETE', `${core}/persistentvolumeclaims/data`);
  await eventually(async () => !(await h.get(`/api/v1/persistentvolumes/pvc-${metadata.uid}`)));
});

test.concurrent('a load balancer gets an address, and a webhook behind a Service is answered', async () => {
  const spec = { type: 'LoadBalancer', ports: [{ port: 443 }] };
  await h.kube.call('POST', `${core}/services`, { metadata: { name: 'hook' }, spec });
  await reaches(`${core}/services/hook`, { status: { loadBalancer: { ingress: [{ hostname: expect.any(String) }] } } });

  const authority = await createAuthority(h.sandbox.description.bin, h.sandbox.makeFolder());
  const { cert, key } = await authority.issue(`DNS:own-ca.${namespace}.svc`);
  await h.kube.call('POST', `${core}/secrets`, { metadata: { name: 'own-ca' }, stringData: { cert, key } });
  await h.kube.call('POST', `${core}/services`, { metadata: { name: 'own-ca' }, spec });

  // Helm's genSignedCert makes RSA keys, and the sandbox's own are elliptic.
  const rsaFlags = `req -x509 -config /dev/null -newkey rsa:2048 -noenc -keyout - -subj /CN=rsa -addext subjectAltName=DNS:rsa.${namespace}.svc`;
  const pem = await h.run(join(h.sandbox.description.bin, 'openssl'), rsaFlags.split(' '));
  const [rsaKey, rsaCert] = pem.split(/(?=-----BEGIN CERTIFICATE)/);
  await h.kube.call('POST', `${core}/secrets`, { metadata: { name: 'rsa' }, stringData: { rsaKey, rsaCert } });
  await h.kube.call('POST', `${core}/services`, { metadata: { name: 'rsa' }, spec });

  const name = unique('hook');
  const hooks = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  const webhook = (service) => ({
    name: `${service}.example.com`,
    clientConfig: {
      service: { namespace, name: service },
      caBundle: { 'own-ca': btoa(authority.cert), rsa: btoa(rsaCert) }[service],
    },
    objectSelector: { matchLabels: { [name]: service } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  });
  const statusThrough = async (service) =>
    (await h.kube.request('POST', `${core}/configmaps?dryRun=All`, { metadata: { name, labels: { [name]: service } } }))
      .status;
  await h.kube.call('POST', hooks, { metadata: { name }, webhooks: ['hook', 'own-ca', 'rsa', 'absent'].map(webhook) });
  await eventually(async () => (await statusThrough('absent')) === 500);
  expect(await statusThrough('hook')).toBe(201);
  expect(await statusThrough('own-ca')).toBe(201);
  expect(await statusThrough('rsa')).toBe(201);
  await h.kube.call('DELETE', `${hooks}/${name}`);
});
