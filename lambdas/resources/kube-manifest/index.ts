import { type KubeManifestProperties, kubeManifest } from '../../contract/kube-manifest.ts';
import { defineResource } from '../../runtime/resource.ts';
import type { InventoriedType } from '../lifecycle/context.ts';
import { applyResource, isUndo } from '../lifecycle/inventoried.ts';
import { isMadeUp } from '../lifecycle/physical-id.ts';
import { followDeployment } from '../lifecycle/pruning.ts';
import { deleteResource } from '../lifecycle/removal.ts';
import { ManifestWork } from './apply.ts';
import { leftoversOf, removeManifest } from './remove.ts';
import { readSource, type Source } from './source.ts';
import { survey } from './survey.ts';

const undoing = (): Promise<typeof import('./undo.ts')> => import('./undo.ts');

function manifestType(source?: Source): InventoriedType<KubeManifestProperties> {
  return {
    isMadeUp: ({ request }) => isMadeUp(request.PhysicalResourceId),
    prepare: async (step, client, opening) =>
      new ManifestWork(await survey(step, client, source ?? (await readSource(step, step.properties)), { opening })),
    undo: async (...args) => (await undoing()).undoManifest(...args),
    answer: async (...args) => (await undoing()).answerUndo(...args),
    remove: removeManifest,
    leftovers: leftoversOf,
  };
}

export const kubeManifestResource = defineResource({
  contract: kubeManifest,
  // A Create is never an undo, so a mistake in its source is told without reaching for the cluster.
  apply: async (step) =>
    applyResource(step, manifestType(step.oldProperties ? undefined : await readSource(step, step.properties))),
  remove: (step) => deleteResource(step, manifestType()),
  follow: followDeployment,
  isUndo,
  plan: async (step, mode) => (await import('./plan.ts')).planManifest(step, mode),
});
