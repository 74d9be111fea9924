// The undo of a manifest's Update.
import { canonicalJson } from '../../contract/json.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { groupKind, JOB } from '../../kube/object.ts';
import type { Applied } from '../../runtime/resource.ts';
import { applyUsers } from '../../state/aws-auth/users.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { addedBy, heldBefore } from '../../state/journal/journal.ts';
import type { Undone } from '../../state/journal/replay.ts';
import { holdingOf } from '../lifecycle/context.ts';
import { awaitRestored, completed, replayOn } from '../lifecycle/replaying.ts';
import { attributesOf } from './attributes.ts';
import { refOnly } from './desired.ts';
import type { ManifestContext } from './ownership.ts';

export async function undoManifest(context: ManifestContext, generation: Generation, stored: Journal): Promise<Undone> {
  const { step, client } = context;
  const { Users, IgnoreFields: ignoreFields } = step.properties;
  const journal = await completed(context, generation, stored);
  const entries = { held: heldBefore(journal, generation), added: addedBy(journal, generation) };
  // First, since a refusal of an object must not leave someone locked out, or let in.
  const wereUsersChanged = canonicalJson(Users ?? null) !== canonicalJson(step.oldProperties?.Users ?? null);
  if (wereUsersChanged) await applyUsers(step, client, Users, generation.id);
  const undone = await replayOn(context, holdingOf(context, generation), journal, { ...entries, ignoreFields });
  return { ...undone, isWhole: undone.isWhole && !journal.hasBackups };
}

export async function answerUndo(
  context: ManifestContext,
  generation: Generation,
  undone: Undone | undefined,
): Promise<Applied> {
  const { step, client } = context;
  const { Wait } = step.properties;
  const entries = generation.objects.filter(({ dropped }) => !dropped).map(refOnly);
  const restored = (undone?.restored ?? []).filter(({ wasReady }) => wasReady);
  const waited = await awaitRestored(context, entries, restored, (ref) => Wait ?? groupKind(ref) === JOB);
  const [first] = entries;
  const path = first && (await client.discovery.find(first)) ? await client.pathOf(first) : generation.id;
  const objects = entries.map((entry) => ({ ...entry, path }));
  const { attributes, spareAttributes } = attributesOf(objects, await readMany(client, entries.slice(0, 1)));
  return {
    physicalId: generation.id,
    attributes: { ...attributes, ...waited.attributes },
    spareAttributes,
    noEcho: waited.noEcho,
  };
}
