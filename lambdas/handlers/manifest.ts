import { kubeGetResource } from '../resources/kube-get.ts';
import { kubeManifestResource } from '../resources/kube-manifest/index.ts';
import { kubePatchResource } from '../resources/kube-patch/index.ts';
import { createWorker } from '../runtime/worker.ts';

export const handler = createWorker([kubeManifestResource, kubeGetResource, kubePatchResource]);
