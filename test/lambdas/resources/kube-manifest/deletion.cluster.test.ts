import { expect, test } from '@jest/globals';
import { fails, newStackId, startHarness, succeeds, unique } from '../../../support/index.ts';
import { configMap, corePath, job, namespace, volumeClaim, widgets } from './objects.ts';

const h = await startHarness();
const isAlive = async (path) => {
  const object = await h.get(path);
  return object !== undefined && !object.metadata.deletionTimestamp;
};
const keptEvents = async (name) =>
  (await h.get(`/api/v1/events?fieldSelector=reason=Kept,involvedObject.name=${name}`)).items.map(
    ({ message }) => message,
  );

test('a namespace-scoped role prunes a custom object', async () => {
  const ns = await h.namespace();
  const { crd, widget, widgetPath } = widgets();
  await succeeds(h.resource().create({ Manifest: crd }));
  const access = await h.scopedAccess(ns);
  const resource = h.resource();
  await succeeds(resource.create({ ...access, Manifest: [configMap('x'), widget('w')] }));
  expect(await isAlive(widgetPath(ns, 'w'))).toBe(true);
  await succeeds(resource.update({ ...access, Manifest: [configMap('x')] }));
  expect(await h.get(widgetPath(ns, 'w'))).toBeUndefined();
  await succeeds(resource.delete());
  expect(await h.kubectl(['get', 'configmaps', '-n', ns, '-o', 'name'])).toBe('configmap/kube-root-ca.crt\n');
});

test.concurrent('a Namespace, a CRD and a claim that others depend on are kept and reported', async () => {
  const [ns, data] = [unique('kept'), unique('data')];
  const { crd, crdPath, widget, widgetPath } = widgets();
  const base = h.resource();
  await succeeds(
    base.create({ Namespace: ns, Manifest: [namespace(ns), crd, volumeClaim(data), configMap('settings')] }),
  );
  await succeeds(h.resource().create({ Namespace: ns, Manifest: widget('w') }));
  await succeeds(base.delete());

  for (const path of [
    `/api/v1/namespaces/${ns}`,
    crdPath,
    corePath(ns, 'persistentvolumeclaims', data),
    widgetPath(ns, 'w'),
  ]) {
    expect([path, await isAlive(path)]).toEqual([path, true]);
  }
  expect(await h.get(corePath(ns, 'configmaps', 'settings'))).toBeUndefined();
  expect(await keptEvents(data)).toEqual([expect.stringContaining('holds data')]);
  expect(await keptEvents(crd.metadata.name)).toEqual([expect.stringContaining(`Widget/${ns}/w`)]);
  expect(await keptEvents(ns)).toHaveLength(1);
  expect(h.logs('manifest')).toContain(`Kept PersistentVolumeClaim/${ns}/${data}`);
});

test.concurrent('a stack made again under its name takes back a kept claim; another stack needs Adopt', async () => {
  const properties = { Namespace: await h.namespace(), Manifest: volumeClaim('data') };
  const name = unique('db');
  const inStack = (stack) => h.resource(undefined, { logicalId: 'Data', stackId: newStackId(stack) });
  const first = inStack(name);
  const { Data } = await succeeds(first.create(properties));
  await succeeds(first.delete());
  await fails(inStack('other').create(properties), new RegExp(`kept by Data of stack ${name}.*Adopt`));

  const failing = inStack(name);
  await fails(
    failing.create({
      ...properties,
      OnDelete: 'Delete',
      Manifest: [properties.Manifest, job('j', 'task:sandbox-fail')],
    }),
    /Job/,
  );
  await succeeds(failing.delete());
  expect((await succeeds(inStack(name).create(properties))).Data.uid).toBe(Data.uid);
});

test.concurrent('what a failed Create has just made is removed whole', async () => {
  const [ns, stack] = [unique('failed'), h.stack()];
  const resource = stack.resource();
  await fails(
    resource.create({
      Namespace: ns,
      Manifest: [namespace(ns), volumeClaim('data'), job('migrate', 'task:sandbox-fail')],
    }),
    /^Job\/.*\/migrate failed/,
  );
  stack.set('ROLLBACK_IN_PROGRESS');
  await succeeds(resource.delete());
  expect(await h.get(`/api/v1/namespaces/${ns}`)).toBeUndefined();
});

test.concurrent("pruning follows Protect, and an object's annotation wins over OnDelete", async () => {
  const ns = await h.namespace();
  const policy = (value) => ({ annotations: { 'cfn-kube.io/on-delete': value } });
  const resource = h.resource();
  const dropped = [
    volumeClaim('data'),
    volumeClaim('cache', policy('Delete')),
    configMap('notes', {}, policy('Retain')),
  ];
  await succeeds(resource.create({ Namespace: ns, Manifest: [configMap('x'), ...dropped] }));
  await succeeds(resource.update({ Namespace: ns, Manifest: configMap('x') }));
  const left = await h.kubectl(['get', 'pvc,configmaps', '-n', ns, '-o', 'jsonpath={.items[*].metadata.name}']);
  expect(left).toBe('data kube-root-ca.crt notes x');
  await fails(
    resource.update({ Namespace: ns, Manifest: configMap('x', {}, policy('Keep')) }),
    /on-delete must be Protect, Delete, Retain/,
  );
});

test.concurrent('a finalizer with no controller is named after a bounded wait, and never stripped', async () => {
  const ns = await h.namespace();
  const resource = h.resource();
  await succeeds(
    resource.create({ Namespace: ns, Manifest: configMap('x', {}, { finalizers: ['example.com/never'] }) }),
  );
  resource.properties.TimeoutMinutes = '0.1';
  await fails(resource.delete(), new RegExp(`^ConfigMap/${ns}/x is still being deleted after 6s.*example.com/never`));
  expect((await h.get(corePath(ns, 'configmaps', 'x'))).metadata.finalizers).toEqual(['example.com/never']);
});

test('a CRD over 256 KiB in a 5 MB bundle from S3 is applied, and deleted after its URL is gone', async () => {
  const ns = await h.namespace();
  const { crd, crdPath } = widgets({ size: { type: 'integer', description: 'long '.repeat(60_000) } });
  const bulk = Array.from({ length: 10 }, (_, index) => configMap(`bulk-${index}`, { key: 'x'.repeat(500_000) }));
  const Url = `s3://${unique('manifests')}/bundle.yaml`;
  await h.sandbox.putObject(Url, [crd, ...bulk].map((object) => JSON.stringify(object)).join('\n---\n'));
  const resource = h.resource();
  await succeeds(resource.create({ Namespace: ns, Url }));
  expect(await isAlive(crdPath)).toBe(true);
  resource.properties.Url = `${Url}.gone`;
  await succeeds(resource.delete());
  expect([await h.get(crdPath), await h.get(corePath(ns, 'configmaps', 'bulk-9'))]).toEqual([undefined, undefined]);
});

test.concurrent('an empty manifest is refused rather than pruning everything', async () => {
  const ns = await h.namespace();
  const resource = h.resource();
  await succeeds(resource.create({ Namespace: ns, Manifest: configMap('x') }));
  await fails(resource.update({ Namespace: ns, Manifest: '# the export failed\n' }), /holds no objects/);
  expect(await isAlive(corePath(ns, 'configmaps', 'x'))).toBe(true);
});
