import { expect, test } from '@jest/globals';
import { first, startHarness, succeeds, unique } from '../../support/index.ts';

const h = await startHarness();
const access = await h.storeKubeconfig();
const Manifest = () => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: unique('direct') } });

test('a kubeconfig is read without the SDK, which takes over what the direct call does not get', async () => {
  const aws = await h.proxyAws();
  const callers = () =>
    aws.requests
      .splice(0)
      .filter(({ service }) => service !== 'lambda')
      .map(({ service, headers }) => `${service} ${headers['amz-sdk-request'] ? 'SDK' : 'direct'}`);
  await succeeds(h.resource().create({ ...access, Manifest: Manifest() }));
  expect(callers()).toEqual(['s3 direct', 'kms direct']);

  aws.hook = first(1, { status: 301 }, ({ service }) => service === 's3');
  await succeeds(h.resource().create({ ...access, Manifest: Manifest() }));
  expect(callers()).toEqual(['s3 direct', 's3 SDK', 'kms direct']);
});
