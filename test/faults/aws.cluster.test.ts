import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { expect, test } from '@jest/globals';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { first, startFaultProxy, startHarness, succeeds, unique } from '../support/index.ts';
import { awsError, configMap, expectTimelyFailure, HURRIED, scenario } from './scenario.ts';

const admin = await startHarness();
const kubeconfig = await admin.storeKubeconfig();
const Name = unique('password');
await new SecretsManagerClient(admin.aws.clientConfig).send(new CreateSecretCommand({ Name, SecretString: 'hunter2' }));
const Manifest = { ...configMap('a'), data: { password: `{{resolve:secretsmanager:${Name}}}` } };

/** What makes a request call each service. */
const NEEDS = {
  s3: kubeconfig,
  kms: kubeconfig,
  eks: {},
  sts: { RoleArn: 'arn:aws:iam::123456789012:role/deployer' },
  secretsmanager: { Manifest },
};

test.concurrent.each([
  ['s3', /S3/],
  ['kms', /KMS/],
  ['eks', /EKS/],
  ['sts', /STS/],
  ['secretsmanager', /Secrets Manager/],
])('a worker with no route to %s names it and its endpoint, and the rollback completes', async (service, name) => {
  const { h, resource, declaring } = await scenario();
  await h.proxyAws((call) => (call.service === service ? 'blackhole' : undefined));
  const answer = await resource.create({ ...declaring('a'), ...NEEDS[service], ...HURRIED });
  expectTimelyFailure(answer, name, /timed out/, /VPC endpoint/);
  await succeeds(resource.delete());
  expect(h.answers).toHaveLength(2);
});

test.concurrent.each([
  ['resets', 'reset'],
  ['throttling', awsError(429, 'ThrottlingException')],
  ['503', awsError(503, 'ServiceUnavailable')],
])('a request outlasts %s from every service', async (_name, fault) => {
  const { h, Namespace, stored } = await scenario();
  // More than the direct call and the SDK's own three attempts.
  const hooks = Object.keys(NEEDS).map((service) =>
    first(service === 's3' ? 5 : 1, fault, (call) => call.service === service),
  );
  const aws = await h.proxyAws((call) => hooks.map((hook) => hook(call)).find(Boolean));
  await succeeds(h.resource().create({ Namespace, Manifest, ...kubeconfig }));
  await succeeds(h.resource().create({ Namespace, Manifest: configMap('b'), ...NEEDS.sts }));
  expect(await stored()).toEqual(['a', 'b']);
  expect(new Set(aws.requests.map(({ service }) => service))).toEqual(new Set(['lambda', ...Object.keys(NEEDS)]));
});

test.concurrent.each([
  ['an error page', { status: 200, body: '<h1>Sign in</h1>' }],
  ['a bare 404', { status: 404 }],
  ['403', awsError(403, 'AccessDeniedException')],
])('%s from EKS is no proof that the cluster is gone', async (_name, fault) => {
  const { h, resource, declaring } = await scenario();
  const aws = await h.proxyAws();
  await succeeds(resource.create(declaring('a')));
  aws.hook = ({ service }) => (service === 'eks' ? fault : undefined);
  expectTimelyFailure(await resource.delete({ ResourceProperties: { ...resource.properties, ...HURRIED } }), /EKS/);
});

test.concurrent('Delete succeeds, and calls no cluster, when EKS says that there is none', async () => {
  const { h, resource, declaring } = await scenario();
  const api = await h.proxyApi();
  await succeeds(resource.create({ ...api.access, ...declaring('a') }));
  h.aws.goneClusters.add(api.access.ClusterName);
  api.requests.length = 0;
  await succeeds(resource.delete());
  expect(api.requests).toEqual([]);
});

test.concurrent('a download is tried again, and a server that never answers is named', async () => {
  const { h, resource, Namespace, stored } = await scenario();
  const origin = await listen(respondWith(() => ({ status: 200, body: JSON.stringify(configMap('a')) })));
  const faults = ['reset', { status: 503 }, { status: 429 }];
  const site = await startFaultProxy(origin.url, () => faults.shift());
  const Url = `${site.url}/app.yaml`;
  try {
    await succeeds(resource.create({ Namespace, Url }));
    expect(await stored()).toEqual(['a']);
    site.hook = () => 'blackhole';
    expectTimelyFailure(await h.resource().create({ Namespace, Url, ...HURRIED }), Url, /timed out/);
  } finally {
    await Promise.all([site.close(), origin.close()]);
  }
});
