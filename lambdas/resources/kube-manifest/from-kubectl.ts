// Taking over objects from a provider that ran kubectl, such as the CDK's.
import { canonicalJson, isJsonObject, type Json } from '../../contract/json.ts';
import { lastApplied } from '../../kube/apply/managed-fields.ts';
import { type KubeObject, keyOf, labelOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { claimOf, ownershipOf } from '../../state/claims.ts';
import type { Desired } from './desired.ts';
import type { ManifestClaims, ManifestContext } from './ownership.ts';

interface Found extends ManifestContext {
  desired: Desired[];
  live: Map<string, KubeObject>;
  claims: ManifestClaims;
}

/** With `AdoptLabel`, an object that merely has the same name is not taken. */
export async function checkAdoptLabel({ step, desired, live, claims }: Found): Promise<void> {
  const { AdoptLabel: label } = step.properties;
  if (!label) return;
  for (const object of desired) {
    const current = live.get(keyOf(object));
    if (!current || current.metadata.deletionTimestamp || object.body.metadata.labels?.[label] === undefined) continue;
    if (current.metadata.labels?.[label] !== undefined || !(await claims.isForeign(object, current))) continue;
    throw new Failure(
      `${labelOf(object)} already exists, and lacks the label ${label}, so this stack did not make it. ` +
        'Use another name, or give it that label to have it taken over',
    );
  }
}

/**
 * The old provider applied a manifest only when it changed, so a patch or an autoscaler may have changed a field since.
 * Setting that back would restart pods. So the adoption keeps it, unless the manifest now says something new about it.
 */
export function withLaterEdits({ step, desired, live, claims }: Found): Desired[] {
  if (!step.properties.OwnAdopted || step.request.RequestType !== 'Create') return desired;
  return desired.map((object) => {
    const current = live.get(keyOf(object));
    if (!current || current.metadata.deletionTimestamp) return object;
    const ownership = ownershipOf(current);
    // An earlier step of this request has written it, and removed kubectl's record.
    const isWritten = ownership?.origin === 'adopted' && claimOf(ownership, claims.claimant);
    const applied = isWritten ? object.body : ownership ? undefined : lastApplied(current);
    return { ...object, body: keepingEdits(object.body, applied, current) as KubeObject };
  });
}

/** `wanted`, with `live`'s value wherever `wanted` is still what was `applied`. */
export function keepingEdits(
  wanted: Json | undefined,
  applied: Json | undefined,
  live: Json | undefined,
): Json | undefined {
  if (applied === undefined) return wanted;
  if (isJsonObject(wanted) && isJsonObject(applied) && isJsonObject(live)) {
    const entries = Object.entries(wanted).map(([key, value]) => [key, keepingEdits(value, applied[key], live[key])]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  const lists = [wanted, applied, live];
  if (lists.every(isNamedList)) {
    const [own = [], old = [], now = []] = lists;
    const twin = (list: Named[], item: Named): Named | undefined => list.find(({ name }) => name === item.name);
    return own.map((item) => keepingEdits(item, twin(old, item), twin(now, item))).filter((item) => item !== undefined);
  }
  return canonicalJson(wanted) === canonicalJson(applied) ? live : wanted;
}

type Named = { name: string };

/** Such as containers. Their items are matched by name, which leaves out those that others have added. */
function isNamedList(value: Json | undefined): value is Named[] {
  if (!Array.isArray(value) || value.length === 0) return false;
  const names = value.map((item) => (isJsonObject(item) ? item.name : undefined));
  return names.every((name) => typeof name === 'string') && new Set(names).size === names.length;
}
