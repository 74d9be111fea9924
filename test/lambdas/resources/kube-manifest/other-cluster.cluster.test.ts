import { afterAll, expect, test } from '@jest/globals';
import { startSandbox } from '../../../../cli/sandbox/index.ts';
import { createHarness, startHarness, succeeds, unique } from '../../../support/index.ts';
import { configMap, corePath } from './objects.ts';

const h = await startHarness();
const sandbox = await startSandbox();
const other = await createHarness(sandbox);
afterAll(() => other.stop().then(sandbox.stop));
const elsewhere = await h.storeKubeconfig(sandbox.kubeconfig());

/** A resource that an Update has moved to the other cluster. */
async function moved() {
  const name = unique('x');
  const path = corePath('default', 'configmaps', name);
  const resource = h.resource();
  await succeeds(resource.create({ Manifest: configMap(name) }));
  const { PhysicalResourceId: newId } = await succeeds(resource.update({ Manifest: configMap(name), ...elsewhere }));
  const whereItIs = async () => [Boolean(await h.get(path)), Boolean(await other.get(path))];
  return { resource, path, newId, whereItIs };
}

test('a move to another cluster is a replacement with a suffixed id', async () => {
  const { resource, path, newId, whereItIs } = await moved();
  expect(newId).toMatch(new RegExp(`^${path}#\\w+$`));
  await succeeds(resource.deleteReplaced(path));
  expect(await whereItIs()).toEqual([false, true]);
});

test('its rollback returns to the old id, and the clean-up empties the other cluster', async () => {
  const { resource, path, newId, whereItIs } = await moved();
  expect((await succeeds(resource.rollback())).PhysicalResourceId).toBe(path);
  await succeeds(resource.deleteReplaced(newId));
  expect(await whereItIs()).toEqual([true, false]);
  await succeeds(resource.delete());
});

test('when it was cancelled, so that no Delete comes, the rollback itself empties the other cluster', async () => {
  const { resource, path, whereItIs } = await moved();
  await succeeds(resource.rollback({ PhysicalResourceId: path }));
  expect(await whereItIs()).toEqual([true, false]);
  await succeeds(resource.delete());
});
