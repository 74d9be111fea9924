import { helmRelease } from '../../contract/helm-release.ts';
import { defineResource } from '../../runtime/resource.ts';
import { deleteResource } from '../lifecycle/inventoried.ts';
import { applyRelease } from './apply.ts';
import { RELEASE_REMOVAL } from './remove.ts';
import { wasDeployed } from './was-deployed.ts';

export const helmReleaseResource = defineResource({
  contract: helmRelease,
  apply: applyRelease,
  wasDeployed,
  remove: (step) => deleteResource(step, RELEASE_REMOVAL),
  plan: async (step, mode) => (await import('./plan.ts')).planRelease(step, mode),
});
