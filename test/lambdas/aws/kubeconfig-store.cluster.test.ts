import { CreateKeyCommand, DecryptCommand, KMSClient } from '@aws-sdk/client-kms';
import { afterEach, expect, test } from '@jest/globals';
import { listen, respondWith } from '../../../cli/sandbox/http.ts';
import { readKubeconfig } from '../../../lambdas/aws/kubeconfig-store.ts';
import { writeKubeconfig } from '../../../lambdas/aws/kubeconfig-writer.ts';
import { readS3Object } from '../../../lambdas/aws/s3.ts';
import { TransientFailure, Unreachable } from '../../../lambdas/runtime/errors.ts';
import { startHarness, unique } from '../../support/index.ts';
import { failureOf, newScope } from './scope.ts';

const { aws, sandbox, proxyAws } = await startHarness();
const proxy = await proxyAws();
Object.assign(process.env, aws.env, { AWS_ENDPOINT_URL: proxy.url });
afterEach(() => {
  proxy.hook = undefined;
  delete process.env.AWS_LAMBDA_FUNCTION_NAME;
});

const kms = new KMSClient(aws.clientConfig);
const key = { kmsKeyId: (await kms.send(new CreateKeyCommand({}))).KeyMetadata.Arn, kmsContext: 'Prod' };
const bucket = `s3://${unique('configs')}`;
await sandbox.putObject(`${bucket}/placeholder`, 'x');

async function store(text) {
  const path = `${bucket}/${unique('config')}`;
  await writeKubeconfig(newScope(), path, text, key);
  return { path, stored: await readS3Object(newScope(), path, { what: 'it' }) };
}

test.each([100, 4096, 4097, 1024 * 1024])(
  'a kubeconfig of %i bytes comes back, and only with its context',
  async (size) => {
    const text = 'token: é'.padEnd(size - 1, 'x');
    const { path, stored } = await store(text);
    expect(stored.includes('token')).toBe(false);
    expect((await readKubeconfig(newScope(), path, 'Prod')) === text).toBe(true);
    await expect(readKubeconfig(newScope(), path, 'Dev')).rejects.toThrow('KubeConfigKmsContext ("Dev")');
  },
);

test('a small kubeconfig is stored as the Quick Start stored it', async () => {
  const { stored } = await store('kind: Config');
  const { Plaintext } = await kms.send(
    new DecryptCommand({ CiphertextBlob: stored, EncryptionContext: { QSContext: 'Prod' } }),
  );
  expect(Buffer.from(Plaintext).toString()).toBe('kind: Config');
});

test('a kubeconfig over the limit is not written', async () => {
  await expect(store('x'.repeat(1024 * 1024 + 1))).rejects.toThrow('limit of 1 MiB');
});

test.each([
  ['in plain text', () => 'clusters: []\nusers: [{token: hunter2}]', 'is not encrypted with KMS'],
  ['empty', () => Buffer.alloc(0), 'is empty'],
  ['cut short', (envelope) => envelope.slice(0, -100), 'is damaged'],
  ['altered', (envelope) => envelope.replace('"data":"', '"data":"AAAA'), 'is damaged'],
  ['from a later version', (envelope) => envelope.replace(':1,', ':2,'), 'Upgrade the provider'],
])('a file that is %s is refused', async (_name, spoil, message) => {
  const { path, stored } = await store('x'.repeat(5000));
  await sandbox.putObject(path, spoil(String(stored)));
  await expect(readKubeconfig(newScope(), path, 'Prod')).rejects.toThrow(message);
});

test.each([
  ['s3', 'S3', 'blackhole'],
  ['kms', 'KMS', 'reset'],
])('when %s does not answer, the failure names it and its VPC endpoint', async (service, name, fault) => {
  process.env.AWS_LAMBDA_FUNCTION_NAME = 'worker';
  const { path } = await store('kind: Config');
  proxy.hook = (request) => (request.service === service ? fault : undefined);
  const error = await failureOf(readKubeconfig(newScope(fault === 'blackhole' ? 500 : undefined), path, 'Prod'));
  expect(error).toBeInstanceOf(Unreachable);
  expect(error.message).toMatch(new RegExp(`^Cannot reach ${name} .*VPC endpoint for ${service}$`));
});

test('outside Lambda, the remedy for an unreachable service does not speak of a VPC', async () => {
  const { path } = await store('kind: Config');
  proxy.hook = ({ service }) => (service === 'kms' ? 'reset' : undefined);
  const error = await failureOf(readKubeconfig(newScope(), path, 'Prod'));
  expect(error.message).toMatch(/^Cannot reach KMS .*Check the network, the region and any proxy$/);
});

test('a denial names the grant, and is retried in case the policy is new', async () => {
  const { path } = await store('kind: Config');
  const denied = { status: 400, body: { __type: 'AccessDeniedException', message: 'not authorized' } };
  proxy.hook = ({ service }) => (service === 'kms' ? denied : undefined);
  const error = await failureOf(readKubeconfig(newScope(), path, 'Prod'));
  expect(error).toBeInstanceOf(TransientFailure);
  expect(error.message).toMatch(/Grant kms:Decrypt .*KubeConfigKmsContext/);
});

test('calls go through the proxy that the environment names', async () => {
  const { path } = await store('kind: Config');
  const endpoint = await proxyAws();
  const forwarder = await listen(respondWith(() => ({ status: 400, body: '<Error><Code>SeenByProxy</Code></Error>' })));
  Object.assign(process.env, { AWS_ENDPOINT_URL: endpoint.url, http_proxy: forwarder.url, no_proxy: '', NO_PROXY: '' });
  const error = await failureOf(readKubeconfig(newScope(), path, 'Prod'));
  Object.assign(process.env, { AWS_ENDPOINT_URL: proxy.url, http_proxy: '' });
  await forwarder.close();
  expect(error.message).toContain('SeenByProxy');
  expect(endpoint.requests).toEqual([]);
});
