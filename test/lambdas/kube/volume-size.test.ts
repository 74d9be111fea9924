import { expect, test } from '@jest/globals';
import { resizeWarning } from '../../../lambdas/kube/apply/volume-size.ts';

const claim = (storage) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'data' },
  spec: { resources: { requests: { storage } } },
});

test.each([
  ['1Gi', '2Gi', true],
  ['1G', '1Gi', true],
  ['900Mi', '1Gi', true],
  [1e9, '1001M', true],
  ['1.5Gi', '1536Mi', false],
  ['1e9', '1G', false],
  ['2Gi', '1Gi', false],
])('written as %s and live as %s, a claim has grown: %s', (written, live, hasGrown) => {
  expect(resizeWarning(claim(written), claim(live)) !== undefined).toBe(hasGrown);
});
