import { type HelmReleaseProperties, helmRelease } from '../../contract/helm-release.ts';
import { helmMajorVersion } from '../../helm/command.ts';
import { compileWaits } from '../../kube/wait/await-objects.ts';
import { type Applied, defineResource } from '../../runtime/resource.ts';
import type { InventoriedType } from '../lifecycle/context.ts';
import { applyResource, isUndo } from '../lifecycle/inventoried.ts';
import { followDeployment } from '../lifecycle/pruning.ts';
import { deleteResource } from '../lifecycle/removal.ts';
import { ReleaseWork } from './apply.ts';
import { openRelease, sourcesLoader } from './deploy.ts';
import { isMadeUp, type ReleaseStep } from './identity.ts';
import { leftoversOf, ownsObjects, removeRelease, undoRelease } from './remove.ts';
import { answerUndo } from './undo.ts';

function releaseType(sources?: ReturnType<typeof sourcesLoader>): InventoriedType<HelmReleaseProperties> {
  return {
    isMadeUp,
    prepare: async (step, client, opening) => new ReleaseWork(await openRelease(step, client, { sources, opening })),
    undo: undoRelease,
    answer: answerUndo,
    remove: removeRelease,
    ownsObjects,
    leftovers: leftoversOf,
  };
}

async function applyRelease(step: ReleaseStep): Promise<Applied> {
  checkWaitSyntax(step);
  const sources = sourcesLoader(step);
  // A new release is sure to need its chart, so that downloads while we connect. A failure shows where it is awaited.
  if (step.request.RequestType === 'Create' && !step.fixedId) sources().catch(() => undefined);
  const asking = helmMajorVersion(step).catch(() => undefined);
  return applyResource(step, releaseType(sources)).finally(() => asking);
}

/** Which objects there are is known only once the chart is rendered, but a mistake in the rest is told at once. */
function checkWaitSyntax({ properties: { WaitFor = [], Attributes = {} } }: ReleaseStep): void {
  const unselected = {
    WaitFor: WaitFor.map(({ For }) => ({ For })),
    Attributes: Object.fromEntries(Object.entries(Attributes).map(([name, { JsonPath }]) => [name, { JsonPath }])),
  };
  compileWaits(unselected, [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'any' }]);
}

export const helmReleaseResource = defineResource({
  contract: helmRelease,
  apply: applyRelease,
  remove: (step) => deleteResource(step, releaseType()),
  follow: followDeployment,
  isUndo,
  plan: async (step, mode) => (await import('./plan.ts')).planRelease(step, mode),
});
