// What a forward Create or Update and its plan start from.
import { looksNested } from '../../contract/request.ts';
import { type Content, loadSources, type Sources } from '../../helm/actions/content.ts';
import { fitContent } from '../../helm/actions/fit.ts';
import { versionToKeep } from '../../helm/release/deployed.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import {
  addClaim,
  claimOf,
  newOwnership,
  type Ownership,
  type Taken,
  withEarlierSelfAsKept,
} from '../../state/claims.ts';
import { Holders } from '../../state/holders.ts';
import { ManagedRelease } from '../../state/managed-release.ts';
import { resourceIdOf } from '../../state/names.ts';
import { openInventory } from '../lifecycle/context.ts';
import { stackToNameAfter } from '../lifecycle/earlier-names.ts';
import { identify, placeOf, type ReleaseStep } from './identity.ts';
import type { Operation, ReleaseContext } from './operation.ts';

export interface Deploy extends Operation {
  /** Fetched at most once a step, and only when needed. */
  content(): Promise<Content>;
}

/** It takes the version that stands in for a missing `Version`. */
export function sourcesLoader(step: ReleaseStep): (kept?: string) => Promise<Sources> {
  const given = once(() => loadSources(step, step.properties));
  return (kept) => (kept ? loadSources(step, { ...step.properties, Version: kept }) : given());
}

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}

/** Reads, and writes nothing. */
export async function openRelease(
  step: ReleaseStep,
  client: KubeClient,
  { sources = sourcesLoader(step), opening = openInventory(step, client) } = {},
): Promise<Deploy> {
  const { request, properties } = step;
  const namedAfter = !properties.Name && looksNested(request.StackId) ? await earlierStack(await opening) : undefined;
  const holders = new Holders(client, properties.StateNamespace);
  const release = new ManagedRelease(
    client,
    placeOf(request, properties, client, namedAfter),
    holders,
    resourceIdOf(request),
  );
  const [opened] = await Promise.all([opening, release.refresh()]);
  const { id, token } = identify(step, client, opened.inventory, { moving: opened.former?.named, namedAfter });
  const claimant = opened.inventory.claimant({ token, data: { namedAfter } });
  const operation = { ...opened, holders, release, claimant, id };
  const content = once(async () => fitContent(operation, await sources(await versionToKeep(operation))));
  return { ...operation, content };
}

/** A release that was kept has its ledger, and one that was deleted may have left volume claims. */
function earlierStack(context: ReleaseContext): Promise<string | undefined> {
  const { Namespace: namespace = context.client.connection.namespace, OnDelete } = context.step.properties;
  const kinds = ['PersistentVolumeClaim', ...(OnDelete === 'Retain' ? ['Secret'] : [])];
  return stackToNameAfter(
    context,
    kinds.map((kind) => ({ apiVersion: 'v1', kind, namespace })),
  );
}

/** The release's claims with ours among them. Fails, naming the owner, if we may not have it. */
export function claimRelease({ step, release, claimant, inventory }: Operation): {
  ownership: Ownership;
  taken?: Taken;
} {
  const { history, label } = release;
  if (!release.ownership && history.length === 0) return { ownership: newOwnership(claimant) };
  const generations = inventory.generations.map(({ token }) => token);
  const current = release.ownership && withEarlierSelfAsKept(release.ownership, claimant, generations);
  const adopt = step.properties.Adopt !== false;
  const ownership = addClaim(current, { claimant, label, adopt, mayBeNested: step.stack.isNested !== false });
  if (history.length === 0) return { ownership: { ...ownership, origin: 'made' } };
  return { ownership, taken: claimOf(current, claimant) ? undefined : { kept: current?.kept } };
}
