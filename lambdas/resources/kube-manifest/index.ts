import { kubeManifest } from '../../contract/kube-manifest.ts';
import { defineResource } from '../../runtime/resource.ts';
import { applyManifest } from './apply.ts';
import { removeManifest } from './clean-up.ts';
import { planManifest } from './plan.ts';

export const kubeManifestResource = defineResource({
  contract: kubeManifest,
  apply: applyManifest,
  remove: removeManifest,
  plan: planManifest,
});
