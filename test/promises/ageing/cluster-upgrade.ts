// `npm run cluster-upgrade`: deploys on the oldest Kubernetes, upgrades the cluster, and goes on with the stacks.
import assert from 'node:assert/strict';
import { startSandbox } from '../../../cli/sandbox/index.ts';
import { configMap, deployment } from '../../lambdas/resources/kube-manifest/objects.ts';
import { fails, succeeds } from '../../support/answers.ts';
import { createHarness } from '../../support/harness.ts';
import { releaseProperties, serveChart } from '../model/objects.ts';

const [OLDEST, ...NEWER] = ['1.30', '1.31', '1.32', '1.33', '1.34'];
/** Kubernetes 1.32 stopped serving its `v1beta3`. */
const GROUP = 'flowcontrol.apiserver.k8s.io';

const level = (version, name, nominalConcurrencyShares, metadata = {}) => ({
  apiVersion: `${GROUP}/${version}`,
  kind: 'PriorityLevelConfiguration',
  metadata: { name, ...metadata },
  spec: { type: 'Limited', limited: { nominalConcurrencyShares, limitResponse: { type: 'Reject' } } },
});
const before = (name) => [level('v1beta3', name, 5, { labels: { age: 'old' } }), deployment('web', { image: 'web:1' })];
const after = (name) => [level('v1', name, 7), deployment('web', { image: 'web:2' })];

const sandbox = await startSandbox({ kubernetesVersion: OLDEST });
const h = await createHarness(sandbox);
const chart = await serveChart(h);
const asRelease = (objects) => releaseProperties({ chart }, 'app', objects);
const OWNERS = {
  manifest: ['Custom::KubeManifest', (objects) => ({ Manifest: objects, Wait: true })],
  release: ['Custom::HelmRelease', asRelease],
  'client-side-release': ['Custom::HelmRelease', (objects) => ({ ...asRelease(objects), ServerSideApply: false })],
};

try {
  const goingOn = await Promise.all([
    ...Object.keys(OWNERS).flatMap((owner) => [updatedLater(owner), deletedLater(owner)]),
    patchedLater(),
  ]);
  console.log(`Deployed on ${OLDEST}`);
  for (const version of NEWER) {
    await sandbox.upgradeKubernetes(version);
    const { major, minor } = await h.get('/version');
    assert.equal(`${major}.${Number.parseInt(minor, 10)}`, version);
    console.log(`Upgraded to ${version}`);
  }
  assert.equal(await h.get(`/apis/${GROUP}/v1beta3`), undefined);
  for (const goOn of goingOn) console.log(`Passed: ${await goOn()}`);
} finally {
  await Promise.all([h.stop(), chart.close()]);
  await sandbox.stop();
}

function liveLevel(name) {
  return h.get(`/apis/${GROUP}/v1/prioritylevelconfigurations/${name}`);
}

async function deploy(owner, objects) {
  const [type, contentOf] = OWNERS[owner];
  const [Namespace, stack] = [await h.namespace(), h.stack()];
  const resource = stack.resource(type);
  const propertiesOf = (wanted) => ({ ...contentOf(wanted), Namespace, TimeoutMinutes: 3 });
  await succeeds(resource.create(propertiesOf(objects)));
  stack.set('CREATE_COMPLETE');
  const web = () => h.get(`/apis/apps/v1/namespaces/${Namespace}/deployments/web`);
  const remove = async (name) => {
    stack.set('DELETE_IN_PROGRESS');
    await succeeds(resource.delete());
    assert.deepEqual([await liveLevel(name), await web()], [undefined, undefined]);
  };
  return { stack, resource, web, remove, update: (wanted) => resource.update(propertiesOf(wanted)) };
}

async function updatedLater(owner) {
  const name = `updated-${owner}`;
  const { stack, resource, web, remove, update } = await deploy(owner, before(name));
  const look = async () => {
    const { metadata, spec } = await liveLevel(name);
    const [{ image }] = (await web()).spec.template.spec.containers;
    return { uid: metadata.uid, age: metadata.labels?.age, shares: spec.limited.nominalConcurrencyShares, image };
  };
  const first = await look();
  return async () => {
    stack.begin();
    await fails(update([...before(name), configMap('more')]), `but in ${GROUP}/v1. Use that apiVersion`);
    await stack.undo(() => succeeds(resource.rollback()));

    const second = { uid: first.uid, age: undefined, shares: 7, image: 'web:2' };
    stack.begin();
    await succeeds(update(after(name)));
    assert.deepEqual(await look(), second);
    await stack.undo(() => succeeds(resource.rollback()));
    assert.deepEqual(await look(), first);

    await stack.deploy(() => succeeds(update(after(name))));
    assert.deepEqual(await look(), second);
    await remove(name);
    return `a ${owner} is updated, rolled back and deleted`;
  };
}

async function deletedLater(owner) {
  const name = `deleted-${owner}`;
  const hook = level('v1beta3', `${name}-hook`, 1, { annotations: { 'helm.sh/hook': 'pre-delete' } });
  const { remove } = await deploy(owner, [...before(name), ...(owner === 'manifest' ? [] : [hook])]);
  return async () => {
    await remove(name);
    if (owner !== 'manifest') assert.ok(await liveLevel(hook.metadata.name), 'The hook has not run');
    return `a ${owner} is deleted as it was`;
  };
}

async function patchedLater() {
  await h.kube.call('POST', `/apis/${GROUP}/v1beta3/prioritylevelconfigurations`, level('v1beta3', 'patched', 5));
  const stack = h.stack();
  const patch = stack.resource('Custom::KubePatch');
  const to = (nominalConcurrencyShares) => ({
    Name: 'prioritylevelconfiguration/patched',
    Patch: JSON.stringify({ spec: { limited: { nominalConcurrencyShares } } }),
  });
  const shares = async () => (await liveLevel('patched')).spec.limited.nominalConcurrencyShares;
  await succeeds(patch.create(to(6)));
  stack.set('CREATE_COMPLETE');
  return async () => {
    stack.begin();
    await succeeds(patch.update(to(7)));
    assert.equal(await shares(), 7);
    await stack.undo(() => succeeds(patch.rollback()));
    assert.equal(await shares(), 6);
    stack.set('DELETE_IN_PROGRESS');
    await succeeds(patch.delete());
    assert.equal(await shares(), 5);
    return 'a patch is updated, rolled back and deleted';
  };
}
