// What a release is made to do before its state is frozen. released.e2e.test.ts goes on from each of these.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packChart } from '../lambdas/helm/support/charts.ts';
import { configMap, deployment, namespace, volumeClaim } from '../lambdas/resources/kube-manifest/objects.ts';
import { succeeds } from '../support/answers.ts';

const [RELEASE, PATCH] = ['Custom::HelmRelease', 'Custom::KubePatch'];
export const ROLES = ['nodes', 'dev', 'ops'].map((name) => `arn:aws:iam::123456789012:role/${name}`);
export const settings = (value, name = 'settings') => configMap(name, { value });
export const labelled = (labels) => ({ Name: 'configmap/theirs', Patch: { metadata: { labels } } });

/** With no class it is never bound, so a fixture needs no volume. */
const unbound = volumeClaim('data');
unbound.spec.storageClassName = '';

/** Long names make an inventory and an event large enough to be gzipped, with few objects. */
const longRoles = Array.from({ length: 50 }, (_, index) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'Role',
  metadata: { name: `${index}-${'long'.repeat(1100)}` },
}));

/** Holds a request until someone sets `go` in the ConfigMap. */
const untilGo = (name) => ({ WaitFor: [{ Object: `ConfigMap/${name}`, For: 'jsonpath={.data.go}=yes' }] });

function archiveOf(...more) {
  const templates = [settings('{{ .Values.value }}'), ...more].map((object, n) => [`templates/${n}.yaml`, object]);
  return packChart(Object.fromEntries(templates));
}

async function chart({ h, stack }, ...more) {
  const Chart = `s3://${stack.name}.charts/app.tgz`;
  await h.sandbox.putObject(Chart, archiveOf(...more));
  return Chart;
}

const makeByHand = ({ h, stack }, object) => h.kube.call('POST', `/api/v1/namespaces/${stack.name}/configmaps`, object);

export const SCENARIOS = {
  async manifest(world) {
    await makeByHand(world, settings('theirs', 'adopted'));
    const nameless = { apiVersion: 'v1', kind: 'ConfigMap', data: { value: 'nameless' } };
    const rest = [nameless, unbound, settings('ours', 'adopted')];
    const app = world.stack.resource('App');
    await succeeds(app.create({ Manifest: [settings('one'), ...rest], Adopt: true }));
    await succeeds(app.update({ Manifest: [settings('two'), ...rest, settings('two', 'added')], Adopt: true }));
  },

  async large({ stack }) {
    await succeeds(stack.resource('App').create({ Manifest: [settings('one'), ...longRoles] }));
  },

  async renamed({ stack }) {
    await succeeds(stack.resource('Old').create({ Manifest: settings('one') }));
    await succeeds(stack.resource('New').create({ Manifest: settings('two') }));
  },

  async replaced({ stack }) {
    await succeeds(stack.resource('App').create({ Manifest: settings('one', 'old') }));
    await succeeds(stack.resource('App').update({ Manifest: settings('two', 'new') }));
  },

  async 'shared-namespace'({ stack }) {
    for (const [id, labels] of Object.entries({ A: { a: 'yes' }, B: { b: 'yes' } })) {
      await succeeds(stack.resource(id).create({ Manifest: namespace(`${stack.name}-team`, { labels }) }));
    }
  },

  async deleted({ stack }) {
    await succeeds(stack.resource('App').create({ Manifest: [settings('one'), unbound] }));
    await succeeds(stack.resource('App').delete());
  },

  /** A Create and an Update each take an object that was there, and back it up whole. */
  async adopted(world) {
    for (const name of ['settings', 'later']) await makeByHand(world, configMap(name, { value: 'theirs', own: 'yes' }));
    await succeeds(world.stack.resource('App').create({ Manifest: settings('one'), Adopt: true }));
    const grown = world.stack.resource('Grown');
    await succeeds(grown.create({ Manifest: [settings('one', 'first'), settings('one', 'second')] }));
    const Manifest = [...grown.properties.Manifest, settings('two', 'later')];
    await succeeds(grown.update({ Manifest, Adopt: true }));
  },

  /** One object is kept by a prune, and one by `OnDelete`. */
  async kept({ stack }) {
    await succeeds(stack.resource('App').create({ Manifest: [settings('one'), unbound] }));
    const Manifest = [settings('two'), settings('two', 'added')];
    await stack.deploy(() => succeeds(stack.resource('App').update({ Manifest })));
    await succeeds(stack.resource('Gone').create({ Manifest: settings('one', 'retained'), OnDelete: 'Retain' }));
    await succeeds(stack.resource('Gone').delete());
  },

  /** An Update has changed one object and made another when it dies. It has not made its last one, nor pruned. */
  async 'half-done'(world) {
    const app = world.stack.resource('App');
    await succeeds(app.create({ Manifest: [settings('one'), settings('one', 'dropped')] }));
    const Manifest = [settings('two'), settings('two', 'added'), deployment('web', { replicas: 0 })];
    const written = ['/configmaps/settings', '/configmaps/added'];
    await world.killAfterWriting(written, () => app.update({ Manifest }));
  },

  /** An Update has answered. Its page, its place in the queue and its follower wait for the stack. */
  async uncommitted({ stack, keepHandOver }) {
    const app = stack.resource('App');
    await succeeds(app.create({ Manifest: [settings('one'), settings('one', 'dropped')] }));
    stack.status.begin();
    keepHandOver('"following"');
    await succeeds(app.update({ Manifest: [settings('two')] }));
    await stack.status.idle();
  },

  async users(world) {
    const mapRoles = `- {rolearn: "${ROLES[0]}", username: node, groups: [system:nodes]}\n`;
    await makeByHand({ ...world, stack: { name: 'kube-system' } }, configMap('aws-auth', { mapRoles }));
    await succeeds(world.stack.resource('Users').create({ Users: { Arns: ROLES.slice(0, 2), Groups: ['dev'] } }));
  },

  async release(world) {
    const app = world.stack.resource('App', RELEASE);
    const properties = { Chart: await chart(world), Namespace: `${world.stack.name}-made` };
    await succeeds(app.create({ ...properties, Values: { value: 'one' } }));
    await succeeds(app.update({ ...properties, Values: { value: 'two' } }));
  },

  async 'adopted-release'(world) {
    const { h, stack } = world;
    const [Chart, archive] = [await chart(world), join(h.sandbox.makeFolder(), 'app.tgz')];
    writeFileSync(archive, archiveOf());
    await h.helm(['install', 'app', archive, '--namespace', stack.name, '--set', 'value=theirs']);
    await succeeds(
      stack.resource('App', RELEASE).create({ Chart, Name: 'app', Adopt: true, Values: { value: 'one' } }),
    );
  },

  /** Helm is killed in the middle of an upgrade, and leaves its lease and a pending revision. */
  async 'killed-release'(world) {
    const [app, Chart] = [world.stack.resource('App', RELEASE), await chart(world)];
    await succeeds(app.create({ Chart, Name: 'app', Values: { value: 'one' } }));
    await world.killAfterWriting('/configmaps/settings', () =>
      app.update({ ...app.properties, Values: { value: 'two' } }),
    );
  },

  async patches(world) {
    await makeByHand(world, configMap('theirs', {}, { labels: { a: 'theirs' } }));
    const [first, second] = ['First', 'Second'].map((id) => world.stack.resource(id, PATCH));
    await succeeds(first.create(labelled({ a: 'one' })));
    await succeeds(first.update(labelled({ a: 'two' })));
    await succeeds(second.create(labelled({ a: 'second', b: 'second' })));
  },

  /** The object is patched, but the record only announces that. */
  async 'killed-patch'(world) {
    await makeByHand(world, configMap('theirs', {}, { labels: { a: 'theirs' } }));
    const patch = world.stack.resource('Patch', PATCH);
    await succeeds(patch.create(labelled({ a: 'one' })));
    await world.killAfterWriting('/configmaps/theirs', () => patch.update(labelled({ a: 'two' })));
  },

  async files({ h, stack }) {
    const [SourceBucket, DestBucket] = [`${stack.name}.source`, `${stack.name}.copies`];
    for (const key of ['a', 'b', 'c']) await h.sandbox.putObject(`s3://${SourceBucket}/${key}`, key);
    await h.sandbox.putObject(`s3://${DestBucket}/b`, 'theirs');
    await succeeds(
      stack.resource('Copies', 'Custom::CopyZips').create({ SourceBucket, DestBucket, Objects: ['a', 'b'] }),
    );
    // KMS encrypts 4 KB at most, so the larger file goes into an envelope.
    for (const [S3Key, length] of Object.entries({ Plain: 40, Envelope: 4000 })) {
      const cluster = {
        EKSEndpoint: 'https://127.0.0.1',
        EKSArn: 'arn:aws:eks:us-east-1:123456789012:cluster/frozen',
        EKSCAData: 'A'.repeat(length),
      };
      const file = { S3BucketName: DestBucket, S3Key, KmsKeyArn: 'alias/none' };
      await succeeds(stack.resource(S3Key, 'Custom::KubeConfig').create({ ...cluster, ...file }));
    }
  },

  async 'waiting-manifest'({ stack, stopAtHandOver }) {
    const properties = { Manifest: settings('one'), ...untilGo('settings') };
    await stopAtHandOver('"written":1', () => stack.resource('App').create(properties));
  },

  async 'waiting-large'({ stack, stopAtHandOver }) {
    const properties = { Manifest: [settings('one'), ...longRoles], ...untilGo('settings') };
    await stopAtHandOver('"written":51', () => stack.resource('App').create(properties));
  },

  /** A repeated name in `env` needs client-side apply, and the hook waits for a claim that gets no volume. */
  async 'waiting-release'(world) {
    const env = ['1', '2'].map((value) => ({ name: 'TWICE', value }));
    const Chart = await chart(
      world,
      deployment('web', { replicas: 0, container: { env } }),
      volumeClaim('data', { annotations: { 'sandbox.cfn-kube.io/simulate': 'pending' } }),
      configMap('hook', {}, { annotations: { 'helm.sh/hook': 'post-install' } }),
    );
    const properties = { Chart, Name: 'app', Values: { value: 'one' } };
    await world.stopAtHandOver('"workloads":"unready"', () => world.stack.resource('App', RELEASE).create(properties));
  },

  async 'waiting-copies'({ h, stack, stopAtHandOver }) {
    const [SourceBucket, DestBucket] = [`${stack.name}.source`, `${stack.name}.copies`];
    const Objects = [...'abcdefghi'];
    for (const key of Objects) await h.sandbox.putObject(`s3://${SourceBucket}/${key}`, key);
    await h.sandbox.putObject(`s3://${DestBucket}/theirs`, 'theirs');
    const copies = stack.resource('Copies', 'Custom::CopyZips');
    // The first batch of copies ends when the step is due to pause.
    h.aws.serve('s3', async ({ method }) => {
      const { startedAt } = h.lambda.invocations.at(-1);
      if (method === 'PUT') await sleep(Math.max(0, startedAt + 14_500 - Date.now()));
    });
    await stopAtHandOver('"keysDone":8', () => copies.create({ SourceBucket, DestBucket, Objects }));
  },

  /** The work is done, and only the answer is left to deliver. */
  async undelivered({ h, stack, stopAtHandOver }) {
    h.responses.hook = () => ({ status: 503 });
    await stopAtHandOver('"outcome"', () => stack.resource('App').create({ Manifest: settings('one') }));
  },
};
