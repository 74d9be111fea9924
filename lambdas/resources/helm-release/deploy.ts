// What a Create, an Update and their plan all start from.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { type Content, loadSources, type Sources } from '../../helm/actions/content.ts';
import { fitContent } from '../../helm/actions/fit.ts';
import { type Operation, Release } from '../../helm/release/release.ts';
import { classify, type ReleaseState } from '../../helm/release/state.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { digest } from '../../runtime/digest.ts';
import { Failure, messageOf } from '../../runtime/errors.ts';
import { addClaim, newOwnership, type Ownership } from '../../state/claims.ts';
import { type Intent, keyOfClaim } from '../../state/ledger.ts';
import { looksNested } from '../../state/lineage.ts';
import { stackToNameAfter } from '../lifecycle/earlier-names.ts';
import { type Opened, openInventory } from '../lifecycle/inventoried.ts';
import { identify, placeOf, type ReleaseStep } from './identity.ts';

export interface Deploy extends Operation, Opened<HelmReleaseProperties> {
  step: ReleaseStep;
  /** The physical id. */
  id: string;
  /** Fetched at most once a step, and only when needed. */
  content(): Promise<Content>;
}

export function sourcesLoader(step: ReleaseStep): () => Promise<Sources> {
  return once(() => loadSources(step, step.properties));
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
  sources = sourcesLoader(step),
): Promise<Deploy> {
  const { request, properties } = step;
  const opening = openInventory(step, client);
  const namedAfter = !properties.Name && looksNested(request.StackId) ? await earlierStack(await opening) : undefined;
  const release = new Release(client, placeOf(request, properties, client, namedAfter));
  const [opened] = await Promise.all([opening, release.refresh()]);
  const { id, token } = identify(step, client, opened.inventory, { moving: opened.former?.named, namedAfter });
  const claimant = opened.inventory.claimant({ token, data: { namedAfter } });
  const operation = { ...opened, release, claimant, id };
  return { ...operation, content: once(async () => fitContent(operation, await sources())) };
}

/** A release that was kept has its ledger, and one that was deleted may have left volume claims. */
function earlierStack(opened: Opened<HelmReleaseProperties>): Promise<string | undefined> {
  const { Namespace: namespace = opened.client.connection.namespace, OnDelete } = opened.step.properties;
  const kinds = ['PersistentVolumeClaim', ...(OnDelete === 'Retain' ? ['Secret'] : [])];
  return stackToNameAfter(
    opened,
    kinds.map((kind) => ({ apiVersion: 'v1', kind, namespace })),
  );
}

export function intentOf({ step: { request }, claimant }: Operation): Intent {
  const from = request.OldResourceProperties && digest(request.OldResourceProperties);
  return { claim: keyOfClaim(claimant), request: request.RequestId, inputs: digest(request.ResourceProperties), from };
}

/** The release's claims with ours among them. Fails, naming the owner, if we may not have it. */
export function claimRelease({ step, release, claimant, inventory }: Deploy): Ownership {
  const { ownership, history, label } = release;
  if (!ownership && history.length === 0) return newOwnership(claimant);
  const claimed = addClaim(ownership, inventory.claimRequest(claimant, label, step.properties.Adopt !== false));
  return history.length === 0 ? { ...claimed, origin: 'made' } : claimed;
}

/** The state, with the chart at hand if its action needs one. */
export async function prepare(deploy: Deploy): Promise<ReleaseState> {
  const state = classify(deploy.release, intentOf(deploy), () => deploy.inventory.direction() === 'rollback');
  if (state.is === 'current' || state.is === 'reverted' || state.is === 'hooksDue') return state;
  try {
    await deploy.content();
    return state;
  } catch (error) {
    if (state.is !== 'outdated' || !state.fallback || !(error instanceof Failure)) throw error;
    deploy.step.log.warn(`Using revision ${state.fallback}, which has the same properties. ${messageOf(error)}`);
    return { is: 'reverted', revision: state.fallback };
  }
}
