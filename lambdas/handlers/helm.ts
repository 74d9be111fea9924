import { helmReleaseResource } from '../resources/helm-release/index.ts';
import { defineResource } from '../runtime/resource.ts';
import { createWorker } from '../runtime/worker.ts';

export const handler = createWorker([
  defineResource({
    ...helmReleaseResource,
    status: async (step) => (await import('../resources/status/release.ts')).releaseStatus(step),
  }),
]);
