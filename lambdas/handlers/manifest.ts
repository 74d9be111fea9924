import { kubeGetResource } from '../resources/kube-get.ts';
import { kubeManifestResource } from '../resources/kube-manifest/index.ts';
import { kubePatchResource } from '../resources/kube-patch/index.ts';
import { defineResource } from '../runtime/resource.ts';
import { createWorker } from '../runtime/worker.ts';

const target = () => import('../resources/status/target.ts');

export const handler = createWorker([
  defineResource({
    ...kubeManifestResource,
    status: async (step) => (await import('../resources/status/manifest.ts')).manifestStatus(step),
  }),
  defineResource({ ...kubeGetResource, status: async (step) => (await target()).targetStatus(step) }),
  defineResource({ ...kubePatchResource, status: async (step) => (await target()).targetStatus(step) }),
]);
