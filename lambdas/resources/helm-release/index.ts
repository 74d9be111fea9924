import { helmRelease } from '../../contract/helm-release.ts';
import { defineResource } from '../../runtime/resource.ts';
import { applyRelease } from './apply.ts';
import { removeRelease } from './remove.ts';
import { wasDeployed } from './was-deployed.ts';

export const helmReleaseResource = defineResource({
  contract: helmRelease,
  apply: applyRelease,
  remove: removeRelease,
  wasDeployed,
  plan: async (step, mode) => (await import('./plan.ts')).planRelease(step, mode),
});
