import { kubeManifest } from '../../contract/kube-manifest.ts';
import { defineResource } from '../../runtime/resource.ts';
import { deleteResource } from '../lifecycle/inventoried.ts';
import { applyManifest } from './apply.ts';
import { MANIFEST_REMOVAL } from './remove.ts';

export const kubeManifestResource = defineResource({
  contract: kubeManifest,
  apply: applyManifest,
  remove: (step) => deleteResource(step, MANIFEST_REMOVAL),
  plan: async (step, mode) => (await import('./plan.ts')).planManifest(step, mode),
});
