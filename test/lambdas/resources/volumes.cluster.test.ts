// A StatefulSet's volumes grow, and the Secrets that open kept data stay. A manifest and a chart do the same.
import { describe, expect, test } from '@jest/globals';
import { eventually, fails, succeeds, unique } from '../../support/index.ts';
import { startHelmHarness } from './helm-release/support.ts';
import { configMap, corePath, deployment, volumeClaim, widgets } from './kube-manifest/objects.ts';

const h = await startHelmHarness();
const GROWS = unique('grows');
await h.kube.call('POST', '/apis/storage.k8s.io/v1/storageclasses', {
  metadata: { name: GROWS },
  provisioner: 'example.com/disks',
  allowVolumeExpansion: true,
});

const secret = (name, password = 'given', metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, ...metadata },
  stringData: { password },
});
const USES_DB = { container: { envFrom: [{ secretRef: { name: 'db' } }] } };
const MOUNTS = { ...USES_DB, pod: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] } };
const DELETES_CLAIMS = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } };
const onDelete = (policy) => ({ annotations: { 'cfn-kube.io/on-delete': policy } });

function statefulSet(storage = '1Gi', { storageClassName = GROWS, spec = {}, ...more } = {}) {
  const set = deployment('db', more);
  const claim = { ...volumeClaim('').spec, storageClassName, resources: { requests: { storage } } };
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claim }];
  return { ...set, kind: 'StatefulSet', spec: { ...set.spec, replicas: undefined, volumeClaimTemplates, ...spec } };
}

/** A resource of these objects, in a stack that is being updated once it is there. */
async function deployed(type, objects, more = {}) {
  const [stack, Namespace] = [h.stack(), await h.namespace()];
  const resource = stack.resource(`Custom::${type}`);
  const properties = (all) => ({
    Namespace,
    Wait: true,
    ...more,
    ...(type === 'HelmRelease'
      ? { Name: 'app', Chart: h.chart(all) }
      : { Manifest: all.map(JSON.stringify).join('\n') }),
  });
  await succeeds(resource.create(properties(objects)));
  stack.begin();
  const get = (plural, name = '') => h.get(corePath(Namespace, plural, name));
  const setPath = `/apis/apps/v1/namespaces/${Namespace}/statefulsets/db`;
  const plan = async (call) => JSON.parse((await h.lambda.invoke('gateway', call)).payload);
  return {
    stack,
    resource,
    properties,
    Namespace,
    get,
    setPath,
    update: (all) => resource.update(properties(all)),
    diff: (all) => plan(resource.planCall('diff', properties(all))),
    pods: async () => (await get('pods')).items.map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]),
    /** That of the set's template, then those of its claims. */
    async sizes() {
      const claims = [
        ...(await h.get(setPath)).spec.volumeClaimTemplates,
        ...(await get('persistentvolumeclaims')).items,
      ];
      return claims.map(({ spec }) => spec.resources.requests.storage);
    },
    /** Deletes the resource. Gives the Secrets that are left, on which `diff` must agree. */
    async secretsLeft() {
      stack.set('DELETE_IN_PROGRESS');
      const Request = { ...resource.lastEvent, RequestType: 'Delete', PhysicalResourceId: resource.physicalId };
      const { changes } = await plan({ Plan: 'diff', Request });
      await succeeds(resource.delete());
      const left = (await get('secrets')).items.map(({ metadata }) => metadata.name);
      const kept = changes.filter(({ object, action }) => action === 'keep' && object.startsWith('Secret/'));
      expect(kept.map(({ object }) => object.split('/')[2])).toEqual(left);
      return left;
    },
  };
}

describe.each(['KubeManifest', 'HelmRelease'])('%s', (type) => {
  test.concurrent('volumes grow with no pod restarted, and what an autoscaler set stays', async () => {
    const it = await deployed(type, [statefulSet('1Gi', { spec: DELETES_CLAIMS })]);
    await h.kubectl(['patch', 'statefulset/db', '--patch={"spec":{"replicas":2}}', '--namespace', it.Namespace]);
    await eventually(async () => (await h.get(it.setPath)).status.readyReplicas === 2);
    const [pods, larger] = [await it.pods(), [statefulSet('2Gi', { spec: DELETES_CLAIMS })]];
    const { changes } = await it.diff(larger);
    expect(changes.find(({ object }) => object.startsWith('StatefulSet'))).toMatchObject({
      action: 'change',
      note: expect.stringContaining('volume claims are expanded'),
      fields: [{ path: expect.stringContaining('volumeClaimTemplates') }],
    });
    expect(await it.sizes()).toEqual(['1Gi', '1Gi', '1Gi']);

    await succeeds(it.update(larger));
    expect([await it.sizes(), await it.pods()]).toEqual([['2Gi', '2Gi', '2Gi'], pods]);
    const { spec, metadata } = await h.get(it.setPath);
    const managers = metadata.managedFields.filter(({ fieldsV1 }) => fieldsV1['f:spec']?.['f:replicas']);
    expect([spec, managers]).toMatchObject([{ replicas: 2, ...DELETES_CLAIMS }, [{ manager: 'kubectl-patch' }]]);
    expect((await it.get('pods', 'db-1')).metadata.ownerReferences[0].uid).toBe(metadata.uid);
  });

  test.concurrent('a rollback undoes all but the size of the claims, and the next try succeeds', async () => {
    const it = await deployed(type, [statefulSet()]);
    const next = [statefulSet('2Gi', { image: 'web:2' })];
    const state = async () => [await it.sizes(), (await it.get('pods', 'db-0')).spec.containers[0].image];
    await succeeds(it.update(next));
    expect(await state()).toEqual([['2Gi', '2Gi'], 'web:2']);
    it.stack.rollBack();
    await succeeds(it.resource.rollback());
    expect(await state()).toEqual([['1Gi', '2Gi'], 'web:1']);
    it.stack.begin();
    await succeeds(it.update(next));
    expect(await state()).toEqual([['2Gi', '2Gi'], 'web:2']);
  });

  test.concurrent.each([
    ['shrinks', GROWS, '500Mi', {}, /StatefulSet\/\S+db: the volume data cannot shrink from 1Gi to 500Mi/],
    ['cannot expand', 'gp2', '2Gi', {}, /data-db-0 cannot grow to 2Gi.*StorageClass gp2.*allowVolumeExpansion/],
    ['comes with another immutable change', GROWS, '2Gi', { serviceName: 'other' }, /immutable/],
  ])('a volume that %s fails, and nothing is written', async (_name, storageClassName, size, spec, reason) => {
    const it = await deployed(type, [statefulSet('1Gi', { storageClassName })]);
    const { uid } = (await h.get(it.setPath)).metadata;
    // A manifest learns of an immutable field at that object's stage.
    const next = [...(spec.serviceName ? [] : [configMap('new')]), statefulSet(size, { storageClassName, spec })];
    expect(JSON.stringify(await it.diff(next))).toMatch(reason);
    await fails(it.update(next), reason);
    const after = [await it.sizes(), await it.get('configmaps', 'new'), (await h.get(it.setPath)).metadata.uid];
    expect(after).toEqual([['1Gi', '1Gi'], undefined, uid]);
  });

  test.concurrent.each([
    ["a StatefulSet's claim", [secret('db'), statefulSet('1Gi', USES_DB)], {}, ['db']],
    ['a claim of its own', [secret('db'), volumeClaim('data'), deployment('db', MOUNTS)], {}, ['db']],
    ['no claim', [secret('db'), volumeClaim('data'), deployment('db', USES_DB)], {}, []],
    ['a claim that goes', [secret('db'), volumeClaim('data', onDelete('Delete')), deployment('db', MOUNTS)], {}, []],
    ['OnDelete: Delete', [secret('db'), statefulSet('1Gi', USES_DB)], { OnDelete: 'Delete' }, []],
    [
      'OnDelete: Delete and a claim marked Retain',
      [secret('db'), volumeClaim('data', onDelete('Retain')), deployment('db', MOUNTS)],
      { OnDelete: 'Delete' },
      ['db'],
    ],
  ])('the Secrets that stay with %s', async (_name, objects, more, left) => {
    const it = await deployed(type, [...objects, secret('unused')], more);
    expect(await it.secretsLeft()).toEqual(left);
  });
});

test.concurrent('volumes grow under client-side apply too', async () => {
  const it = await deployed('HelmRelease', [statefulSet()], { ServerSideApply: false });
  const pods = await it.pods();
  await succeeds(it.update([statefulSet('1.5Gi')]));
  expect([await it.sizes(), await it.pods()]).toEqual([['1536Mi', '1536Mi'], pods]);
});

test.concurrent("an operator's object keeps the Secrets that it names, and those that its pods use", async () => {
  const { crd, widget, widgetPath } = widgets({ passwordSecret: { type: 'string' } });
  await succeeds(h.resource().create({ Manifest: JSON.stringify(crd) }));
  const objects = [
    ...['db', 'named', 'unused'].map((name) => secret(name)),
    widget('w', {}, { passwordSecret: 'named' }),
  ];
  const it = await deployed('KubeManifest', objects, { Wait: false });
  const { apiVersion, kind, metadata } = await h.get(widgetPath(it.Namespace, 'w'));
  const owned = { name: 'data', ownerReferences: [{ apiVersion, kind, name: 'w', uid: metadata.uid }] };
  await h.kube.call('POST', corePath(it.Namespace, 'persistentvolumeclaims', ''), volumeClaim('data', owned));
  const workload = { ...deployment('db', { ...MOUNTS, replicas: 0 }), metadata: owned };
  await h.kube.call('POST', `/apis/apps/v1/namespaces/${it.Namespace}/deployments`, workload);
  expect((await it.secretsLeft()).length).toBe(2);
  expect(await it.get('secrets', 'unused')).toBeUndefined();
});

const DRAWN = `{{ $password := randAlphaNum 20 }}
${JSON.stringify(secret('db', '{{ $password }}'))}
---
${JSON.stringify(secret('app', 'pg://app:{{ $password }}@db'))}`;

test.concurrent.each(['a Delete', 'a prune'])('a generated password comes back after %s', async (how) => {
  const objects = [DRAWN, statefulSet('1Gi', USES_DB)];
  const it = await deployed('HelmRelease', objects);
  const passwords = async () => [(await it.get('secrets', 'db')).data, (await it.get('secrets', 'app'))?.data];
  const before = await passwords();
  if (how === 'a Delete') {
    expect(await it.secretsLeft()).toEqual(['db']);
    const { LogicalResourceId } = it.resource.identity;
    const next = h.stack({ id: `${it.stack.id.slice(0, -4)}next` }).resource('Custom::HelmRelease', LogicalResourceId);
    await succeeds(next.create(it.properties(objects)));
  } else {
    await succeeds(it.update([]));
    await it.stack.commit();
    expect(await passwords()).toEqual([before[0], undefined]);
    it.stack.begin();
    await succeeds(it.update(objects));
  }
  expect(await passwords()).toEqual(before);
});
