import { expect, test } from '@jest/globals';
import { kubeManifestResource } from '../../../lambdas/resources/kube-manifest/index.ts';
import { beginProgress, graceMs } from '../../../lambdas/runtime/deadline.ts';
import { createWorker } from '../../../lambdas/runtime/worker.ts';

test('a short last step is cut off with a quarter of its grace left to say why', async () => {
  const request = {
    RequestType: 'Delete',
    ResourceType: 'Custom::KubeManifest',
    StackId: 'stack',
    ResourceProperties: { TimeoutMinutes: '0.1', ServiceTimeout: '30' },
  };
  const progress = beginProgress(request, '', Date.now());
  const returnBy = progress.deadline + graceMs(request);
  const leftMs = [];
  const remove = async ({ clock }) => void leftMs.push(returnBy - clock.times.cutOffAt);
  await createWorker([{ ...kubeManifestResource, remove }])(
    { request, progress, stepId: 'last', returnBy },
    { getRemainingTimeInMillis: () => 900_000 },
  );
  expect(leftMs).toEqual([1500]);
});
