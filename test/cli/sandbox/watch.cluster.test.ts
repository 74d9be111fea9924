import { expect, test } from '@jest/globals';
import { AdminApi } from '../../../cli/sandbox/kube-api.ts';
import { startHarness } from '../../support/index.ts';

const h = await startHarness();

test('a watch reports what exists, though only other kinds were written lately', async () => {
  await h.namespace();
  const kube = new AdminApi(h.sandbox.description);
  const node = await new Promise((resolve) => kube.watch('/api/v1/nodes', (_type, object) => resolve(object)));
  kube.close();
  expect(node.metadata.name).toBe('sandbox');
}, 30_000);
