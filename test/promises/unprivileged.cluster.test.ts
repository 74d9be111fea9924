// Lambda runs a function as a user with no rights, from a folder that it cannot write to. The other tests may run as root.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { defaultFunctions } from '../../cli/sandbox/index.ts';
import { BOOTSTRAP } from '../../cli/sandbox/lambda/bootstrap.ts';
import { toolchainBin } from '../../scripts/toolchain.mjs';
import { SERVICE, startHelmHarness } from '../lambdas/resources/helm-release/support.ts';
import { succeeds, unique } from '../support/index.ts';

const NOBODY = 65534;
const DROP_RIGHTS = `
if (process.getuid() === 0) { process.setgroups([]); process.setgid(${NOBODY}); process.setuid(${NOBODY}); }
console.log('running as', process.getuid());`;

// The checkout and the toolchain may lie in a home folder that nobody else can enter.
const root = mkdtempSync(join(tmpdir(), 'cfn-kube-unprivileged-'));
const [node, helm, tmp, task] = ['bin/node', 'bin/helm', 'tmp', 'task'].map((path) => join(root, path));
const ownNode = realpathSync(process.execPath);
const libraries = join(dirname(ownNode), '../lib');
for (const [library] of String(execFileSync('ldd', [ownNode])).matchAll(/(?<==> )\S+/g)) {
  if (dirname(join(library)) === libraries) cpSync(realpathSync(library), join(root, 'lib', basename(library)));
}
cpSync(ownNode, node);
cpSync(realpathSync(join(toolchainBin('sandbox'), 'helm')), helm);
mkdirSync(tmp);
const functions = defaultFunctions({
  command: [node, '-e', DROP_RIGHTS + BOOTSTRAP],
  env: { TMPDIR: tmp, HELM_BIN: helm },
}).map((definition) => {
  cpSync(definition.codeFolder, join(task, definition.name), { recursive: true });
  return { ...definition, codeFolder: join(task, definition.name) };
});
execFileSync('chmod', ['-R', 'a+rX', root]);
execFileSync('chmod', ['-R', 'a-w', task]);
chmodSync(tmp, 0o777);
afterAll(() => {
  execFileSync('chmod', ['-R', 'u+w', task]);
  rmSync(root, { recursive: true });
});

const h = await startHelmHarness({ functions });

test('every function works with no rights and a read-only code folder, and leaves no file', async () => {
  const { resource, place, at } = await h.release();
  const Name = `/${unique('parameter')}`;
  await new SSMClient(h.aws.clientConfig).send(
    new PutParameterCommand({ Name, Value: 'sesame', Type: 'SecureString' }),
  );
  const manifest = h.resource();
  const Manifest = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    data: { word: btoa(`{{cfn-kube:ssm-secure:${Name}}}`) },
  };
  await succeeds(manifest.create({ Namespace: place.Namespace, Manifest, ...(await h.storeKubeconfig()) }));
  expect(atob((await h.get(at('secrets', 'login'))).data.word)).toBe('sesame');

  const Patches = [{ Target: 'Service/app-web', Patch: { metadata: { labels: { patched: 'yes' } } } }];
  await succeeds(resource.create({ ...place, Chart: h.chart([SERVICE]), Patches }));
  expect((await h.get(at('services', 'app-web'))).metadata.labels.patched).toBe('yes');
  const cleanup = h.resource('Custom::DeleteBucketContents');
  await succeeds(cleanup.create({ Bucket: 'kubeconfigs' }));
  await Promise.all([manifest, resource].map((one) => succeeds(one.delete())));

  for (const { name } of functions) expect(h.logs(name)).toMatch(/running as [1-9]/);
  expect(readdirSync(tmp)).toEqual([]);
});
