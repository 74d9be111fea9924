// How objects are doing now, by the rules that a deployment waits on.
import pMap from 'p-map';
import type { WaitProperties } from '../../contract/common.ts';
import type { ObjectHealth, ResourceReport } from '../../contract/status.ts';
import { explainStuck } from '../../kube/apply/delete-object.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, labelOf, type ObjectRef } from '../../kube/object.ts';
import { diagnose } from '../../kube/readiness/diagnosis.ts';
import { readinessOf, WAIT_ANNOTATION } from '../../kube/readiness/rules.ts';
import { compileWaits } from '../../kube/wait/expectations.ts';
import { SurroundingsReader } from '../../kube/wait/surroundings.ts';
import { orElse } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import { inventoryRef, resourceIdOf } from '../../state/names.ts';

/** A diagnosis takes several calls, and after this many the cause is seldom a new one. */
const MOST_DIAGNOSES = 50;

export type Subject = ObjectRef & {
  /** Whether a deployment waits until it is ready. */
  isAwaited: boolean;
  /** A Job that deletes itself when it ends. */
  mayVanish?: boolean;
  /** Whether an object of this name is still the one that the resource holds. */
  isOurs?(live: KubeObject): boolean;
};

export async function reportOn(
  client: KubeClient,
  subjects: Subject[],
  properties: WaitProperties = {},
): Promise<ResourceReport> {
  const live = await readMany(client, subjects);
  const surroundings = new SurroundingsReader(client);
  let diagnoses = 0;

  const healthOf = async (subject: Subject): Promise<Omit<ObjectHealth, 'object'>> => {
    const found = live.get(keyOf(subject));
    if (!found) return subject.mayVanish ? { health: 'ready', reason: 'it has deleted itself' } : { health: 'missing' };
    if (subject.isOurs?.(found) === false)
      return { health: 'missing', reason: 'someone else has made an object of this name' };
    if (found.metadata.deletionTimestamp && !subject.mayVanish)
      return { health: 'unready', reason: 'being deleted', diagnosis: explainStuck(found).replace(/^[.:] /, '') };
    const around = await surroundings.of(found);
    const readiness = readinessOf(withoutExemption(found), around);
    if (readiness.state === 'ready') return { health: 'ready' };
    const diagnosis = ++diagnoses <= MOST_DIAGNOSES ? await diagnose(client, found) : '';
    return {
      health: readiness.state === 'failed' ? 'failed' : 'unready',
      reason: readiness.reason,
      diagnosis: readiness.reason.includes(diagnosis) ? undefined : diagnosis,
      exempt: readinessOf(found, around).state === 'ready' || undefined,
    };
  };
  const objects = await pMap(
    subjects,
    async (subject) => ({ object: labelOf(subject), ...(await healthOf(subject)) }),
    {
      concurrency: PARALLEL_CALLS,
    },
  );

  const holdingUp = subjects.flatMap((subject, index) => {
    const { health, exempt } = objects[index] as ObjectHealth;
    if (live.get(keyOf(subject))?.metadata.deletionTimestamp) return `${labelOf(subject)} is still being deleted`;
    return subject.isAwaited && health === 'unready' && !exempt ? `${labelOf(subject)} is not ready` : [];
  });
  // The properties may be those of a later or an earlier deployment, and name other objects.
  const waits = await (async () => compileWaits(properties, subjects))().catch(orElse([]));
  const unmet = waits.filter(({ ref, isMet }) => !isMet(live.get(keyOf(ref))));
  return { objects, waitingFor: [...holdingUp, ...unmet.map(({ ref, complaint }) => `${labelOf(ref)} ${complaint}`)] };
}

/** Whether the report quotes the cluster, which may in turn quote a secret. */
export function quotesTheCluster({ objects }: ResourceReport): boolean {
  return objects.some(({ health }) => health === 'unready' || health === 'failed');
}

function withoutExemption(object: KubeObject): KubeObject {
  const { [WAIT_ANNOTATION]: _exemption, ...annotations } = object.metadata.annotations ?? {};
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function inventoryLabel({ request, properties }: Step<{ StateNamespace: string }>): string {
  return labelOf(inventoryRef(properties.StateNamespace, resourceIdOf(request)));
}
