// The manifest function's other types. Most of its starts are for a manifest, so these load on demand.
import { defineResource, type ResourceType } from '../runtime/resource.ts';
import { kubeGetResource } from './kube-get.ts';
import { kubePatchResource } from './kube-patch/index.ts';
import { targetStatus } from './status/target.ts';

export const COMPANIONS: ResourceType[] = [
  defineResource({ ...kubeGetResource, status: targetStatus }),
  defineResource({ ...kubePatchResource, status: targetStatus }),
];
