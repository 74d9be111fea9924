import { isJsonObject, type Json, type JsonObject, stringifyJson, stringsIn } from '../../contract/json.ts';
import { type FieldChange, type ObjectChange, type Plan, type PlanCall, UNKNOWN_VALUE } from '../../contract/plan.ts';
import { ApiFailure } from '../../kube/api-failure.ts';
import type { KubeClient } from '../../kube/client.ts';
import { groupKind, type KubeObject, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { withCluster } from '../cluster-access.ts';
import { findRef } from '../named-object.ts';
import { ownerOf, type PatchStep, pathToRestore, physicalIdOf } from './claim.ts';
import { readTarget } from './commit.ts';
import { differences } from './edits.ts';
import { type Move, patching, restoring, type Target } from './moves.ts';
import { readPatch } from './patch.ts';
import { type Path, valueAt } from './paths.ts';
import { RecordStore } from './record.ts';

type Mode = PlanCall['Plan'];

export function planPatch(step: PatchStep, mode: Mode): Promise<Plan> {
  return withCluster(step, step.properties, async (client) => {
    const { request, properties } = step;
    if (request.RequestType === 'Delete') return { changes: await restoration(step, client), attributes: {} };

    const ref = await findRef(client, properties);
    const path = ref && (await client.pathOf(ref));
    const target = path ? await targetAt(step, client, path, ref) : undefined;
    if (!ref || !path || !target) {
      const object = ref ? labelOf(ref) : properties.Name;
      const note = mode === 'diff' ? 'It does not exist yet, and must by the time it is patched' : undefined;
      return { changes: [{ object, action: mode === 'diff' ? 'change' : 'delete', note, fields: [] }], attributes: {} };
    }
    const physicalId = physicalIdOf(step, path, target.layers);
    const isReplacement = request.RequestType === 'Update' && physicalId !== request.PhysicalResourceId;
    const changes = await patchChanges(step, target, physicalId, mode);
    return {
      changes: [...changes, ...(isReplacement ? await restoration(step, client) : [])],
      physicalId,
      attributes: {},
    };
  });
}

async function targetAt(
  step: PatchStep,
  client: KubeClient,
  path: string,
  ref?: ObjectRef,
): Promise<Target | undefined> {
  const { StateNamespace } = step.oldProperties ?? step.properties;
  return (await readTarget({ client, store: new RecordStore(client, StateNamespace, path), ref })).target;
}

async function restoration(step: PatchStep, client: KubeClient): Promise<ObjectChange[]> {
  const path = await pathToRestore(step, client);
  const target = path && (await targetAt(step, client, path));
  return target ? changesOf(target.live, await restoring(target, ownerOf(step)), 'diff') : [];
}

async function patchChanges(step: PatchStep, target: Target, physicalId: string, mode: Mode): Promise<ObjectChange[]> {
  const ref = refOf(target.live);
  const patch = await readPatch(target.client, ref, step.properties);
  try {
    return changesOf(
      target.live,
      await patching(target, patch, ownerOf(step), { physicalId, requestedAt: step.requestedAt }),
      mode,
    );
  } catch (error) {
    // The stand-in for a value that is not known yet is seldom valid, so the dry run proves nothing.
    if (!(error instanceof ApiFailure) || !holdsUnknown(step.properties.Patch)) throw error;
    return [
      { object: labelOf(ref), action: 'change', note: 'The patch holds values that are not known yet', fields: [] },
    ];
  }
}

function changesOf(live: KubeObject, { write }: Move, mode: Mode): ObjectChange[] {
  if (!write) return [];
  const [before, after] = mode === 'diff' ? [live, write.expected] : [write.expected, live];
  const fields = differences(before, after).paths.map((path): FieldChange => {
    const isSecret = groupKind(live) === 'Secret' && path[0] === 'data';
    return {
      path: printPath(path, before, after),
      before: shown(valueAt(before, path), isSecret),
      after: shown(valueAt(after, path), isSecret),
    };
  });
  return [{ object: labelOf(refOf(live)), action: 'change', fields }];
}

function shown(value: Json | undefined, isSecret: boolean): string | undefined {
  if (value === undefined) return undefined;
  if (isSecret) return '(secret)';
  return holdsUnknown(value) ? '(not known yet)' : stringifyJson(value);
}

function holdsUnknown(value: Json): boolean {
  return [...stringsIn(value)].some((text) => text.includes(UNKNOWN_VALUE));
}

function printPath(path: Path, before: JsonObject, after: JsonObject): string {
  const parts = path.map((segment, at) => {
    if (typeof segment === 'string') return at === 0 ? segment : `.${segment}`;
    const item = valueAt(before, path.slice(0, at + 1)) ?? valueAt(after, path.slice(0, at + 1));
    return segment.by && isJsonObject(item) ? `[${segment.by}=${item[segment.by]}]` : '[]';
  });
  return parts.join('');
}
