import { helmRelease } from '../../contract/helm-release.ts';
import { defineResource } from '../../runtime/resource.ts';
import { applyRelease } from './apply.ts';
import { removeRelease } from './remove.ts';

export const helmReleaseResource = defineResource({
  contract: helmRelease,
  apply: applyRelease,
  remove: removeRelease,
  plan: async (step, mode) => (await import('./plan.ts')).planRelease(step, mode),
});
