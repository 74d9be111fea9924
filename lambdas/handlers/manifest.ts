import { kubeGetResource } from '../resources/kube-get.ts';
import { kubePatchResource } from '../resources/kube-patch/index.ts';
import { createWorker } from '../runtime/worker.ts';

export const handler = createWorker([kubeGetResource, kubePatchResource]);
