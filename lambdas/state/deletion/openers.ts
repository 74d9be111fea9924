// Data is of no use without the password or key that opens it. So a Secret stays if the pods of a volume claim that stays
// use it, or if a custom object that is kept for its data names it.

import pMap from 'p-map';
import { isKeptByHelm } from '../../helm/marks.ts';
import { inStages } from '../../kube/apply/stages.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import {
  groupKind,
  groupOf,
  isBuiltIn,
  type KubeObject,
  keyOf,
  labelOf,
  type ObjectRef,
  refOf,
} from '../../kube/object.ts';
import { secretsUsedBy } from '../../kube/uses.ts';
import type { Decision } from '../claims.ts';
import type { Cascade } from './cascade.ts';
import { isDataKind } from './data-kinds.ts';
import { decideDeletion, isEphemeral } from './decide.ts';
import { CannotSee } from './dependents-index.ts';
import { awaitingControllers } from './finalizers.ts';
import { policyOf } from './policy.ts';
import type { Leaving, Remover } from './remover.ts';

/** What a removal does to some of its entries. */
interface Outcome {
  /** By `keyOf`. */
  going: Set<string>;
  /** Whole, each with the data that it stands for itself. */
  users: { object: KubeObject; isKeptData?: boolean }[];
}

/**
 * The stages of a removal, in reverse order of applying. The Secrets that open data come first, with a remover that keeps
 * them, since nothing would tell a later step what the pods had used.
 */
export async function stagesOfRemoval(cascade: Cascade, entries: Leaving[]): Promise<Leaving[][]> {
  const opened = await dataOpened(cascade, entries);
  const openers = entries.flatMap((entry) => {
    const data = opened.get(keyOf(entry));
    return data ? [{ ...entry, remover: keepingFor([...data], entry.remover) }] : [];
  });
  const others = entries.filter((entry) => !opened.has(keyOf(entry)));
  const finalized = await awaitingControllers(cascade.client, others);
  return [...inStages(others, (entry) => finalized.has(keyOf(entry))), ...inStages(openers)].reverse();
}

function keepingFor(data: KubeObject[], remover: Remover): Remover {
  const decide = (...[entry, secret, ownership]: Parameters<Remover['decide']>): Decision => {
    const decision = remover.decide(entry, secret, ownership);
    if (decision.action !== 'delete' || decision.isJustMade || policyOf(secret, 'Protect') === 'Delete')
      return decision;
    // Under OnDelete: Delete, only data that is marked to stay.
    const kept = data.find(
      (one) => decision.policy === 'Protect' || isKeptByHelm(one) || policyOf(one, 'Delete') !== 'Delete',
    );
    if (!kept) return decision;
    return { action: 'keep', ownership: decision.ifKept, why: `it may be needed to open ${labelOf(refOf(kept))}` };
  };
  return { ...remover, decide };
}

/** By the `keyOf` of a Secret among the entries: the data that outlives them, and that it opens. */
async function dataOpened(cascade: Cascade, entries: Leaving[]): Promise<Map<string, Set<KubeObject>>> {
  const secrets = entries.filter((entry) => groupKind(entry) === 'Secret');
  const [keys, namespaces] = [new Set(secrets.map(keyOf)), new Set(secrets.map(({ namespace }) => namespace))];
  const near = entries.filter(({ namespace }) => namespaces.has(namespace));
  const opened = new Map<string, Set<KubeObject>>();
  if (!near.some(mayUseSecrets)) return opened;

  const judged: Leaving[] = [];
  for (const entry of near.filter((one) => mayUseSecrets(one) || one.kind === 'PersistentVolumeClaim'))
    if (!isBuiltIn(entry) || !(await cascade.volumeClaimsIn(entry.namespace)).isEmpty) judged.push(entry);
  const { going, users } = await outcomeFor(cascade, judged);
  for (const { object, isKeptData } of users) {
    const { namespace } = object.metadata;
    const claims = (await cascade.volumeClaimsIn(namespace)).usedBy(object);
    const staying = claims.filter((claim) => !going.has(keyOf(refOf(claim))) && !isEphemeral(claim));
    for (const name of secretsUsedBy(object)) {
      const key = keyOf({ apiVersion: 'v1', kind: 'Secret', namespace, name });
      for (const data of keys.has(key) ? [...staying, ...(isKeptData ? [object] : [])] : [])
        opened.set(key, (opened.get(key) ?? new Set()).add(data));
    }
  }
  return opened;
}

async function outcomeFor(cascade: Cascade, entries: Leaving[]): Promise<Outcome> {
  const live = await readMany(cascade.client, entries, { metadataOnly: true });
  const whole = (object: KubeObject): Promise<KubeObject> => cascade.whole(object).catch(onStatus([403], object));
  const going = new Set<string>();
  const usersOf = async (entry: Leaving): Promise<Outcome['users']> => {
    const object = live.get(keyOf(entry));
    const request = object && entry.remover.decide(entry, object, await entry.remover.ownershipOf(entry, object));
    if (!object || !request || request.action === 'skip') return [];
    const decision = request.action === 'delete' ? await decideDeletion(cascade, object, request) : undefined;
    if (decision?.action === 'delete') for (const one of [object, ...decision.dependents]) going.add(keyOf(refOf(one)));
    if (isBuiltIn(object)) return mayUseSecrets(object) ? [{ object: await whole(object) }] : [];

    const isKeptData = decision?.action === 'keep' || (request.action === 'keep' && isDataKind(object));
    const workloads = await pMap(await workloadsUnder(cascade, object), whole, { concurrency: 1 });
    return [{ object: await whole(object), isKeptData }, ...workloads.map((workload) => ({ object: workload }))];
  };
  return { going, users: (await pMap(entries, usersOf, { concurrency: PARALLEL_CALLS })).flat() };
}

/** Those that its operator has made. */
async function workloadsUnder(cascade: Cascade, custom: KubeObject): Promise<KubeObject[]> {
  const dependents = await cascade.dependentsOf(custom, [], false).catch((error) => {
    // The Secrets are then kept for the same reason.
    if (error instanceof CannotSee) return [];
    throw error;
  });
  return dependents.filter((dependent) => isBuiltIn(dependent) && mayUseSecrets(dependent));
}

function mayUseSecrets(type: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return !isBuiltIn(type) || type.kind === 'Pod' || ['apps', 'batch'].includes(groupOf(type.apiVersion));
}
