import { kubeManifestResource } from '../resources/kube-manifest/index.ts';
import { defineResource } from '../runtime/resource.ts';
import { createWorker } from '../runtime/worker.ts';

export const handler = createWorker(
  [
    defineResource({
      ...kubeManifestResource,
      status: async (step) => (await import('../resources/status/manifest.ts')).manifestStatus(step),
    }),
  ],
  async () => (await import('../resources/companions.ts')).COMPANIONS,
);
