import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';
import { fails, succeeds, unique } from '../../../support/index.ts';
import { packChart } from '../../helm/support/charts.ts';
import { startRegistry } from '../../helm/support/registry.ts';
import { startHelmHarness, VALUES_MAP } from './support.ts';

const NEAR = '123456789012.dkr.ecr.us-east-1.amazonaws.com';
const FAR = '210987654321.dkr.ecr.eu-west-1.amazonaws.com';
const PASSWORD = unique('password');
const h = await startHelmHarness();
const folder = h.sandbox.makeFolder();
const isAws = (given) => /^AWS:.+/.test(given);
const registry = await startRegistry(folder, {
  '127.0.0.1': { scheme: 'Basic', accepts: (given) => given === `me:${PASSWORD}` },
  'tokens.example.test': { scheme: 'Bearer', accepts: (given) => given === `me:${PASSWORD}` },
  'public.ecr.aws': { scheme: 'Bearer', accepts: () => true },
  [NEAR]: { scheme: 'Basic', accepts: isAws },
  [FAR]: { scheme: 'Basic', accepts: isAws },
});
afterAll(registry.stop);
h.redefine('helm', { env: registry.env });

const archive = (version) => packChart({ 'templates/a.yaml': VALUES_MAP }, { name: 'web', version });
for (const version of ['1.0.0', '1.2.0+build.1', '2.0.0']) {
  writeFileSync(join(folder, 'web.tgz'), archive(version));
  await h.helm(['push', join(folder, 'web.tgz'), `oci://${registry.plainHost}/team/charts`, '--plain-http']);
}

const trusting = { RepoCredentials: { CaBundle: registry.ca } };
const loggedIn = { RepoCredentials: { Username: 'me', Password: PASSWORD, CaBundle: registry.ca } };
async function install(properties) {
  const { resource, place } = await h.release();
  return resource.create({ ...place, ...properties });
}
const versionFrom = async (properties) => (await succeeds(install(properties))).Data.ChartVersion;

test.each([
  [NEAR, 'us-east-1'],
  [FAR, 'eu-west-1'],
])('a nested path in %s installs after a login in %s', async (host, region) => {
  const regions = [];
  const stop = h.aws.observe((call) => call.operation === 'GetAuthorizationToken' && regions.push(call.region));
  expect(await versionFrom({ Chart: `oci://${host}/team/charts/web:1.0.0`, ...trusting }).finally(stop)).toBe('1.0.0');
  expect(regions).toEqual([region]);
  expect(registry.requests.at(-1)).toMatchObject({ host: registry.blobHost, authorization: '' });
});

test.each([
  [
    'logs in',
    { status: 200, body: JSON.stringify({ authorizationData: { authorizationToken: btoa('AWS:public') } }) },
    'AWS:public',
  ],
  ['does without a login that is denied', { status: 400, body: '{"__type":"AccessDeniedException"}' }, undefined],
])('public ECR %s', async (_name, reply, given) => {
  h.aws.serve('ecr-public', () => reply);
  expect(await versionFrom({ Chart: 'oci://public.ecr.aws/team/charts/web', ...trusting })).toBe('2.0.0');
  expect(registry.requests.findLast(({ url }) => url.startsWith('/token')).given).toBe(given);
});

test('basic auth and a private CA work, and neither survives for the next request', async () => {
  const chart = { Chart: 'web', RepoUrl: `oci://${registry.tlsHost}/team/charts`, Version: '^1' };
  expect(await versionFrom({ ...chart, ...loggedIn })).toBe('1.2.0+build.1');
  await fails(install({ ...chart, ...trusting }), /HTTP 401\. Check RepoCredentials/);
  await fails(install(chart), /TLS with the registry/);
  expect(h.logs()).not.toContain(PASSWORD);
});

test('a registry that hands out tokens works, and a missing version is named', async () => {
  const Chart = 'oci://tokens.example.test/team/charts/web';
  expect(await versionFrom({ Chart, Version: '1.2.0+build.1', ...loggedIn })).toBe('1.2.0+build.1');
  await fails(install({ Chart, Version: '9.0.0', ...loggedIn }), /version 9\.0\.0 of the chart .*not found/);
});

test('a registry on loopback needs no TLS', async () => {
  expect(await versionFrom({ Chart: `oci://${registry.plainHost}/team/charts/web` })).toBe('2.0.0');
});

test('S3 serves as a repository, and holds archives and values', async () => {
  const bucket = unique('charts');
  await h.sandbox.putObject(`s3://${bucket}/repo/web-1.0.0.tgz`, archive('1.0.0'));
  await h.sandbox.putObject(
    `s3://${bucket}/repo/index.yaml`,
    'entries: {web: [{version: 1.0.0, urls: [web-1.0.0.tgz]}]}',
  );
  await h.sandbox.putObject(`s3://${bucket}/values.yaml`, 'from: s3');
  const { resource, place, values } = await h.release();
  await succeeds(resource.create({ ...place, Chart: 'web', RepoUrl: `s3://${bucket}/repo/` }));
  await succeeds(resource.update({ ...place, ChartBucket: bucket, ChartKey: 'repo/web-1.0.0.tgz' }));
  const CustomValueYaml = `s3://${bucket}/values.yaml`;
  await succeeds(resource.update({ ...place, Chart: `s3://${bucket}/repo/web-1.0.0.tgz`, CustomValueYaml }));
  expect(await values()).toEqual({ from: 's3' });
});
