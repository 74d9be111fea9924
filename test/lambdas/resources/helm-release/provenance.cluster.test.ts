import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { afterAll } from '@jest/globals';
import { Storage } from '../../../../cli/try/storage.ts';
import { UNKNOWN_VALUE } from '../../../../lambdas/contract/plan.ts';
import { toolchainBin } from '../../../../scripts/toolchain.mjs';
import { fails, succeeds, unique } from '../../../support/index.ts';
import { packChart } from '../../helm/support/charts.ts';
import { startRegistry } from '../../helm/support/registry.ts';
import { newSigner } from '../../helm/support/signer.ts';
import { startHelmHarness, VALUES_MAP } from './support.ts';

const h = await startHelmHarness();
const { files, url } = h.repository;
const [source, folder] = [h.sandbox.makeFolder(), h.sandbox.makeFolder()];
const [ours, theirs] = ['ours', 'theirs'].map((name) => newSigner(source, name));
const registry = await startRegistry(source, {});
afterAll(registry.stop);

const [SIGNED, UNSIGNED, FOREIGN, ALTERED, PASSED_OFF] = ['1.0.0', '2.0.0', '3.0.0', '4.0.0', '5.0.0'];
const pathOf = (version) => join(folder, `web-${version}.tgz`);
const chart = join(source, 'web');
mkdirSync(join(chart, 'templates'), { recursive: true });
writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: web\nversion: 0.0.1');
writeFileSync(join(chart, 'templates/a.yaml'), VALUES_MAP);
for (const [version, signer] of [[SIGNED, ours], [UNSIGNED], [FOREIGN, theirs], [ALTERED, ours]]) {
  await h.helm(['package', chart, `--version=${version}`, `--destination=${folder}`, ...(signer?.flags ?? [])]);
  if (version === ALTERED) writeFileSync(pathOf(version), packChart({ extra: 'x' }, { name: 'web', version }));
  await h.helm(['push', pathOf(version), `oci://${registry.plainHost}/charts`, '--plain-http']);
  files.set(`/web-${version}.tgz`, readFileSync(pathOf(version)));
  if (signer) files.set(`/web-${version}.tgz.prov`, readFileSync(`${pathOf(version)}.prov`));
}
const entry = (version, file = version) => ({ version, urls: [`web-${file}.tgz`] });
const web = [...[SIGNED, UNSIGNED, FOREIGN, ALTERED].map((version) => entry(version)), entry(PASSED_OFF, SIGNED)];
files.set('/index.yaml', JSON.stringify({ entries: { web } }));

const fromRepository = (Version) => ({ Chart: 'web', RepoUrl: url, Version });

test.each([
  ['a repository', fromRepository],
  ['an archive', (version) => ({ Chart: `${url}/web-${version}.tgz?token=1` })],
  ['a registry', (Version) => ({ Chart: `oci://${registry.plainHost}/charts/web`, Version })],
])('from %s, only a chart that the key has signed is written', async (_name, from) => {
  const { resource, place, contents } = await h.release();
  const proxy = await h.proxyApi();
  const at = (version) => ({ ...place, ...from(version), ...proxy.access, Keyring: ours.keyring });
  await fails(
    resource.create(at(UNSIGNED)),
    /Keyring does not vouch for the chart .*provenance file.*helm package --sign/,
  );
  await fails(resource.create(at(FOREIGN)), /unknown entity.*Add the signer's public key to Keyring/);
  await fails(resource.create(at(ALTERED)), /sha256 sum does not match/);
  expect([await contents(), proxy.requests.filter(({ isWrite }) => isWrite)]).toEqual([[], []]);
  expect((await succeeds(resource.create(at(SIGNED)))).Data.ChartVersion).toBe(SIGNED);
});

test('diff agrees, a refused Update costs no revision, and any key of a referenced keyring counts', async () => {
  const { resource, place, plan, statuses } = await h.release();
  const name = unique('keys');
  const SecretString = ours.keyring + theirs.keyring;
  await new SecretsManagerClient(h.aws.clientConfig).send(new CreateSecretCommand({ Name: name, SecretString }));
  const at = (version, Keyring = ours.keyring) => ({ ...place, ...fromRepository(version), Keyring });
  await succeeds(resource.create(at(SIGNED)));
  expect(JSON.stringify(await plan('diff', at(FOREIGN)))).toContain('Keyring does not vouch');
  expect((await plan('diff', at(FOREIGN, UNKNOWN_VALUE))).attributes.ChartVersion).toBe(FOREIGN);
  await fails(resource.update(at(PASSED_OFF)), 'offered as web 5.0.0, but signed as web 1.0.0');
  await succeeds(resource.rollback());
  expect(await statuses()).toEqual(['deployed']);
  await succeeds(resource.update(at(FOREIGN, `{{cfn-kube:secretsmanager:${name}}}`)));
});

test('Helm 3 checks an archive in S3, to which try brings the provenance file', async () => {
  h.redefine('helm', { env: { HELM_BIN: join(toolchainBin('checks'), 'helm') } });
  const storage = new Storage(h.sandbox, []);
  await storage.add({ path: folder });
  const { resource, place } = await h.release();
  // As a parameter of the console gives it.
  const Keyring = ours.keyring.replace(/Comment.*/, '').replace(/\s+/g, ' ');
  const at = (version) => storage.provideFor({ ...place, Keyring, Chart: `s3://${unique('b')}/web-${version}.tgz` });
  await fails(resource.create(await at(FOREIGN)), 'unknown entity');
  await succeeds(resource.create(await at(SIGNED)));
});
