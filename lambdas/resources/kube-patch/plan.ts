import { hasSecretReference } from '../../aws/secrets.ts';
import { stringsIn } from '../../contract/json.ts';
import { type ObjectChange, type Plan, type PlanCall, SECRET_VALUE, UNKNOWN_VALUE } from '../../contract/plan.ts';
import { ApiFailure } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { isSecretPath } from '../../kube/client/read-only.ts';
import { type KubeObject, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { NotComparable } from '../../runtime/read-only.ts';
import { advanced, stampOf } from '../../state/fence.ts';
import { claimWith, type Layer, withoutLayers } from '../../state/patches/layers.ts';
import { patchRecordStore } from '../../state/patches/record.ts';
import { withCluster } from '../cluster-access.ts';
import { findRef } from '../named-object.ts';
import { diffObjects, driftOf, isUnknown } from '../plan/field-changes.ts';
import type { Change, Target } from './changes.ts';
import { ownerOf, type PatchStep, pathToRestore, physicalIdOf } from './identity.ts';
import { readPatch } from './patch.ts';
import { patchingOnce, readRestorePatch, takingOff } from './restore-patch.ts';
import { readTarget } from './write.ts';

type Mode = PlanCall['Plan'];

const NOTHING = { object: '', paths: [] };

export function planPatch(step: PatchStep, mode: Mode): Promise<Plan> {
  return withCluster(step, step.properties, async (client) => {
    const { request, properties } = step;
    if (request.RequestType === 'Delete')
      return { changes: await restoration(step, client), sets: NOTHING, attributes: {} };

    if (isUnknown(properties.Name) || isUnknown(properties.Namespace)) {
      const note = 'Which object it patches is not known yet';
      return {
        changes: [{ object: properties.Name.replaceAll(UNKNOWN_VALUE, '?'), action: 'change', note, fields: [] }],
        attributes: {},
      };
    }
    const ref = await findRef(client, properties);
    const path = ref && (await client.pathOf(ref));
    const target = path ? await targetAt(step, client, path, ref) : undefined;
    if (!ref || !path || !target) {
      const object = ref ? labelOf(ref) : properties.Name;
      const note = mode === 'diff' ? 'It does not exist yet, and must by the time it is patched' : undefined;
      return { changes: [{ object, action: mode === 'diff' ? 'change' : 'delete', note, fields: [] }], attributes: {} };
    }
    const physicalId = physicalIdOf(step, path, target.layers);
    const { changes, sets } = await patchChanges(step, target, physicalId, mode);
    const isReplaced = step.oldProperties && mode === 'diff' && physicalId !== request.PhysicalResourceId;
    const old = { ...step, properties: step.oldProperties ?? properties };
    const restored = isReplaced ? await withCluster(old, old.properties, (other) => restoration(old, other)) : [];
    return { changes: [...changes, ...restored], sets, physicalId, attributes: {} };
  });
}

async function targetAt(
  step: PatchStep,
  client: KubeClient,
  path: string,
  ref?: ObjectRef,
): Promise<Target | undefined> {
  // Its record holds what the patches overwrote.
  if (step.readOnly && isSecretPath(path)) throw new NotComparable('the Secret that it patches');
  const { StateNamespace } = step.oldProperties ?? step.properties;
  return (await readTarget({ client, store: patchRecordStore(client, StateNamespace, path), ref })).target;
}

async function restoration(step: PatchStep, client: KubeClient): Promise<ObjectChange[]> {
  const path = await pathToRestore(step, client);
  const target = path && (await targetAt(step, client, path));
  const changes = target ? changesOf(step, target.live, await takingOff(step, target), 'diff') : [];
  return changes.map((change) => ({ ...change, note: 'restored' }));
}

async function patchChanges(
  step: PatchStep,
  target: Target,
  physicalId: string,
  mode: Mode,
): Promise<Pick<Plan, 'changes' | 'sets'>> {
  const { client, live } = target;
  const [ref, owner] = [refOf(live), ownerOf(step)];
  const object = labelOf(ref);
  const patch = await readPatch(client, ref, step.properties);
  const restore = await readRestorePatch(step, client, ref);
  try {
    const claim = claimWith(physicalId, advanced(undefined, stampOf(step)));
    const change = await patchingOnce(target, patch, restore, owner, claim);
    const result = change.write?.expected ?? live;
    const own = change.layersAfter(result).filter(({ claims }) => owner in claims);
    return { changes: changesOf(step, live, change, mode), sets: { object, paths: pathsOf(own, result) } };
  } catch (error) {
    // The stand-in for a value that is not known yet is seldom valid, so the dry run proves nothing.
    if (!(error instanceof ApiFailure) || !isUnknown(JSON.stringify(step.properties.Patch))) throw error;
    return {
      changes: [{ object, action: 'change', note: 'The patch holds values that are not known yet', fields: [] }],
    };
  }
}

/** As a diff writes them. */
function pathsOf(layers: Layer[], patched: KubeObject): string[] {
  const erased = layers.map((layer) => ({ ...layer, edits: layer.edits.map((edit) => ({ ...edit, was: undefined })) }));
  return diffObjects(withoutLayers({ object: patched, layers: erased }) as KubeObject, patched).map(({ path }) => path);
}

function changesOf(step: PatchStep, live: KubeObject, { write }: Change, mode: Mode): ObjectChange[] {
  if (!write) return [];
  const fields = mode === 'diff' ? diffObjects(live, write.expected) : driftOf(write.expected, live);
  // The object may hold what a reference gave before it was changed or rotated, and the redactor never saw that.
  const { Patch: deployed } = step.oldProperties ?? step.properties;
  const liveSide = mode === 'diff' ? 'before' : 'after';
  const masked = [...stringsIn(deployed)].some(hasSecretReference)
    ? fields.map((field) => ({ ...field, [liveSide]: field[liveSide] && SECRET_VALUE }))
    : fields;
  return [{ object: labelOf(refOf(live)), action: 'change', fields: masked }];
}
