import { kubePatch } from '../../contract/kube-patch.ts';
import { defineResource } from '../../runtime/resource.ts';
import { applyPatch } from './apply.ts';
import { planPatch } from './plan.ts';
import { deletePatch } from './remove.ts';

export const kubePatchResource = defineResource({
  contract: kubePatch,
  apply: applyPatch,
  remove: deletePatch,
  plan: planPatch,
});
