// Classifies the release and takes one action, until it is what the properties say.

import { type Content, loadContent } from '../../helm/actions/content.ts';
import { install } from '../../helm/actions/install.ts';
import { readinessInput } from '../../helm/actions/monitor.ts';
import { rollBack } from '../../helm/actions/rollback.ts';
import type { Outcome } from '../../helm/actions/run.ts';
import { awaitTurn, withLease } from '../../helm/release/lease.ts';
import { type Intent, keyOfClaim, type Lease, type Ledger } from '../../helm/release/ledger.ts';
import { type Operation, Release } from '../../helm/release/release.ts';
import { classify, type ReleaseState } from '../../helm/release/state.ts';
import type { KubeClient } from '../../kube/client.ts';
import { addClaim, claimOf, newOwnership, type Ownership } from '../../kube/ownership/claims.ts';
import { Inventory } from '../../kube/ownership/inventory.ts';
import { awaitObjects } from '../../kube/wait.ts';
import { digest } from '../../runtime/digest.ts';
import { Failure, messageOf, StepPaused, TransientFailure } from '../../runtime/errors.ts';
import { identify, placeOf, type ReleaseStep } from './identity.ts';

export interface Deploy extends Operation {
  step: ReleaseStep;
  inventory: Inventory;
  /** Where the release is still recorded, when StateNamespace has changed. */
  formerInventory?: Inventory;
  /** Fetched at most once a step, and only when needed. */
  content(): Promise<Content>;
}

export function contentLoader(step: ReleaseStep): Deploy['content'] {
  let loading: Promise<Content> | undefined;
  return () => {
    loading ??= loadContent(step, step.properties);
    return loading;
  };
}

/** Reads, and writes nothing. */
export async function openRelease(
  step: ReleaseStep,
  client: KubeClient,
  content = contentLoader(step),
): Promise<{ deploy: Deploy; id: string }> {
  const { request, properties, oldProperties = properties } = step;
  const release = new Release(client, placeOf(request, properties, client));
  const [inventory] = await Promise.all([Inventory.open(step, client, properties.StateNamespace), release.refresh()]);
  const hasMoved = oldProperties.StateNamespace !== properties.StateNamespace && !inventory.named;
  const former = hasMoved ? await Inventory.open(step, client, oldProperties.StateNamespace) : undefined;
  const generation = identify(step, client, inventory, former?.named);
  const formerInventory = generation === former?.named ? former : undefined;
  const operation = { step, release, claimant: inventory.claimant(generation), policy: properties.OnDelete };
  return { deploy: { ...operation, inventory, formerInventory, content }, id: generation.id };
}

export function intentOf({ step: { request }, claimant }: Operation): Intent {
  const from = request.OldResourceProperties && digest(request.OldResourceProperties);
  return { claim: keyOfClaim(claimant), request: request.RequestId, inputs: digest(request.ResourceProperties), from };
}

/** The release's claims with ours among them. Fails, naming the owner, if we may not have it. */
export function claimRelease({ step, release, claimant, inventory }: Deploy): Ownership {
  const { ownership, history, label } = release;
  if (!ownership && history.length === 0) return newOwnership(claimant);
  const generations = inventory.generations.map(({ token }) => token);
  const claimed = addClaim(ownership, { claimant, generations, adopt: step.properties.Adopt, label });
  return history.length === 0 ? { ...claimed, origin: 'made' } : claimed;
}

/** The state, with the chart at hand if its action needs one. */
export async function prepare(deploy: Deploy): Promise<ReleaseState> {
  const state = classify(deploy.release, intentOf(deploy));
  if (state.is === 'current' || state.is === 'reverted') return state;
  try {
    await deploy.content();
    return state;
  } catch (error) {
    if (state.is !== 'outdated' || !state.fallback || !(error instanceof Failure)) throw error;
    deploy.step.log.warn(`Using revision ${state.fallback}, which has the same properties. ${messageOf(error)}`);
    return { is: 'reverted', revision: state.fallback };
  }
}

export async function converge(deploy: Deploy): Promise<void> {
  const { step, release } = deploy;
  const stepMs = step.clock.remainingMs;
  for (;;) {
    await awaitTurn(deploy);
    const ownership = claimRelease(deploy);
    const state = await prepare(deploy);
    if (state.is === 'current' && claimOf(release.ownership, deploy.claimant)) return;
    if (step.checkpoint.workloads === 'unready') await awaitWorkloads(deploy);
    step.clock.pauseIfDue(`deploying ${release.label}`);
    // Helm cannot go on in the next step, so it does not start on the dregs of this one.
    const { pauseAt, deadline } = step.clock.times;
    if (step.clock.remainingMs < stepMs / 2 && pauseAt < deadline && !step.checkpoint.isFreshStep) {
      step.checkpoint.isFreshStep = true;
      throw new StepPaused(`${release.label} is about to be deployed`);
    }
    step.checkpoint.isFreshStep = false;

    const verb =
      state.is === 'reverted' ? 'rollback' : state.is === 'absent' || state.is === 'unfinished' ? 'install' : 'upgrade';
    const request = { intent: intentOf(deploy), verb, ownership, ledger: ledgerOnClaiming(deploy) } as const;
    const outcome = await withLease(deploy, request, (lease) => act(deploy, lease, state));
    if (outcome === 'succeeded') return;
    await deploy.inventory.assertCurrent();
    if (outcome === 'unready') step.checkpoint.workloads = 'unready';
  }
}

async function act(deploy: Deploy, lease: Lease, state: ReleaseState): Promise<Outcome> {
  const { step, inventory } = deploy;
  // A newer request that begins after this check finds our lease, and waits.
  await inventory.assertCurrent();
  const options = {
    waits: step.properties.Wait && step.checkpoint.workloads !== 'ready',
    isOvertaken: () => inventory.refresh().then(() => inventory.isSuperseded),
  };
  if (state.is === 'reverted') return rollBack(deploy, lease, state.revision, options);
  const { Crds: crds, Adopt: adopt } = step.properties;
  return install(deploy, lease, await deploy.content(), { ...options, crds, adopt });
}

/** A new claim notes the revision that it found, to give the release back that way if its Create is rolled back. */
function ledgerOnClaiming({ release, claimant }: Deploy): Ledger {
  const { ownership, history } = release;
  const ledger = ownership ? release.ledger : { deployments: [] };
  const found = history.find(({ status }) => status === 'deployed') ?? history[0];
  if (!found || claimOf(ownership, claimant)) return ledger;
  const bookmark = { claim: keyOfClaim(claimant), revision: found.number, uid: found.uid };
  return { ...ledger, found: [...(ledger.found ?? []), bookmark] };
}

/** Helm ran out of time before its post hooks. We wait in its place, over as many steps as it takes. */
async function awaitWorkloads({ step, release }: Deploy): Promise<void> {
  const objects = await release.objectsOf(release.history.slice(0, 1));
  await awaitObjects(step, release.client, readinessInput(objects)).catch((error) => {
    if (!(error instanceof Failure) || error instanceof TransientFailure) throw error;
    const hint = "The chart's hooks have not run yet; if its workloads need them first, set Wait: false";
    throw new Failure(`${error.message}. ${hint}`, { cause: error });
  });
  step.checkpoint.workloads = 'ready';
}
