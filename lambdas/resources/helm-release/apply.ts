// A forward Create or Update.

import { readinessInput } from '../../helm/actions/monitor.ts';
import { correctCustomObjects } from '../../helm/objects/client-side.ts';
import { dropStaleCopies } from '../../helm/objects/stale-copies.ts';
import { mendRevisions } from '../../helm/release/retired-apis.ts';
import { isUnderWay } from '../../helm/release/revisions.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { CRD, groupKind, type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { readinessOf } from '../../kube/readiness/rules.ts';
import { awaitObjects, compileWaits } from '../../kube/wait/await-objects.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Applied } from '../../runtime/resource.ts';
import { claimOf } from '../../state/claims.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { type Sighting, withWanted } from '../../state/journal/journal.ts';
import { keyOfClaim, type Ledger } from '../../state/ledger.ts';
import { ledgerRef } from '../../state/names.ts';
import { stateOf } from '../../state/release-state.ts';
import type { Contents, Work } from '../lifecycle/context.ts';
import { type Installation, install, prepareInstall } from './actions/install.ts';
import { checkAdoption } from './adoption.ts';
import { answerFor } from './attributes.ts';
import { type Action, converge } from './converge.ts';
import { claimRelease, type Deploy } from './deploy.ts';
import { endLeaseIfAbandoned } from './lease.ts';
import { withRoles } from './objects/roles.ts';
import { entriesOf, intentOf, listedFor, runsTests } from './operation.ts';
import { withdraw } from './remove.ts';

/** These are ready as soon as they exist, and may be large. */
const NEVER_UNREADY = ['ConfigMap', 'Secret', CRD];

export class ReleaseWork implements Work {
  readonly id: string;
  /** Two releases cannot share an object. */
  readonly needsRoom = true;
  readonly #deploy: Deploy;
  /** It holds for as long as the history is the same. */
  #prepared: { history: string; installation: Installation } | undefined;
  /** As this step last wrote it. A newer request replaces the inventory's. */
  #journal: Journal | undefined;
  #deployed: { revision: number; entries: Entry[] } | undefined;

  constructor(deploy: Deploy) {
    this.id = deploy.id;
    this.#deploy = deploy;
  }

  contents(): Contents {
    const { release, claimant } = this.#deploy;
    const { name, namespace } = release;
    const entries = this.#deployed?.entries ?? entriesOf(this.#prepared?.installation.objects ?? []);
    const data = { name, namespace, revision: this.#deployed?.revision, namedAfter: claimant.namedAfter };
    return { objects: [ledgerRef(release), ...entries], data };
  }

  async check(): Promise<Sighting> {
    const deploy = this.#deploy;
    const { step, release, inventory } = deploy;
    claimRelease(deploy);
    const { is } = stateOf(release, intentOf(deploy));
    if (step.fixedId || is === 'current' || is === 'hooksDue') return {};
    await checkAdoption(deploy);
    // What the cluster says now would not hold by the time that Helm runs.
    const [latest] = release.history;
    const isChanging =
      inventory.abandoned(this.id).length > 0 || release.ledger.lease || (latest && isUnderWay(latest));
    if (isChanging) await deploy.content();
    const { takeovers = [] } = isChanging ? {} : await this.#installation();
    return {
      taken: Object.fromEntries(takeovers.flatMap(({ live, taken }) => (taken ? [[keyOf(refOf(live)), taken]] : []))),
    };
  }

  /** Whether `contents` has all that the release is to hold. */
  get isKnown(): boolean {
    return this.#prepared !== undefined;
  }

  async apply(): Promise<Applied> {
    const deploy = this.#deploy;
    const { step, client, release, inventory, id } = deploy;
    const isUpdate = step.request.RequestType === 'Update';
    const stepMs = step.clock.remainingMs;
    // An older request was free to change the release until this one began.
    if (isUpdate) await release.refresh();
    await converge(deploy, () => this.#nextRun(), step.properties.Wait);
    const record = await release.record(release.history[0]?.number ?? 0);
    if (!record) throw new Failure(`${release.label} was uninstalled while it was being deployed. Try again`);
    const objects = await release.objectsIn(record.manifest);
    // A chart may render other names in the real run than it did before.
    await inventory.amend(id, (generation) => {
      generation.objects = withWanted(generation.objects, entriesOf(objects));
    });
    await dropStaleCopies(client, await release.objectsOf(release.liveRevisions(release.history.slice(1))), objects);
    if (record.apply_method !== 'ssa' && record.version > 1)
      await correctCustomObjects(deploy, objects, () => inventory.record.assertCurrent());

    const waits = compileWaits(step.properties, objects.map(refOf));
    if (isUpdate) await replaceStuckPods(client, objects.map(refOf));
    const readiness = readinessInput(objects);
    const waited = await awaitObjects(step, client, {
      ...readiness,
      ready: step.properties.Wait || runsTests(deploy) ? readiness.ready : [],
      waits,
    });
    if (runsTests(deploy)) await (await import('./actions/test.ts')).testRelease(deploy, record, stepMs);
    const elsewhere = listedFor(deploy).filter(({ isElsewhere }) => isElsewhere);
    this.#deployed = { revision: record.version, entries: [...this.#withUids(entriesOf(objects)), ...elsewhere] };
    return answerFor(deploy, record, objects.map(refOf), waited);
  }

  /** A Delete may have come and gone without seeing our claim. */
  async retract(wanted: () => Promise<Generation[]>): Promise<void> {
    const deploy = this.#deploy;
    const { release, claimant, inventory } = deploy;
    // Only this request knows of its own dead steps, and the newer one may be waiting for their lease.
    await release.refresh();
    await endLeaseIfAbandoned(deploy);
    if ((await wanted()).some(({ token }) => token === claimant.generation)) return;
    const made = { token: inventory.token, generation: claimant.generation, taken: {}, endedAt: 0 };
    await withdraw(deploy, { journal: this.#journal ?? made, hasFailed: true, isSuperseded: true });
  }

  async #installation(): Promise<Installation> {
    const history = JSON.stringify(this.#deploy.release.history);
    if (this.#prepared?.history !== history) {
      // Even a rendering reads the revision that is deployed.
      await mendRevisions(this.#deploy.release, this.#deploy.release.liveRevisions());
      this.#prepared = { history, installation: await prepareInstall(this.#deploy, await this.#deploy.content()) };
    }
    return this.#prepared.installation;
  }

  async #nextRun(): Promise<Action> {
    const deploy = this.#deploy;
    const { release, inventory, id } = deploy;
    const { ownership, taken } = claimRelease(deploy);
    const installation = await this.#installation();
    // What a hot fix has added, or an inventory of 0.2.0 never listed, is the release's too.
    const earlier = await release.objectsOf(release.liveRevisions());
    const found = inventory.journal?.release ?? (await this.#asFound(earlier));
    await inventory.amend(id, (generation, { journal }) => {
      const listed = new Set(generation.objects.map(keyOf));
      const unlisted = entriesOf(earlier).filter((entry) => !listed.has(keyOf(entry)));
      const held = withRoles([...generation.objects, ...unlisted], installation.elsewhere);
      generation.objects = withWanted(held, entriesOf(installation.objects));
      if (!journal) return;
      journal.release ??= found;
      if (taken) journal.taken[keyOf(ledgerRef(release))] ??= taken;
      for (const one of installation.takeovers) if (one.taken) journal.taken[keyOf(refOf(one.live))] ??= one.taken;
    });
    this.#journal = inventory.journal;
    const run: Action['run'] = (lease, options) => {
      // Whatever comes of this run, the cluster is then no longer as it was seen.
      if (this.#prepared) this.#prepared.history = '';
      return install(deploy, lease, installation, options);
    };
    return { verb: installation.verb, ownership, ledger: this.#ledgerOnClaiming(), run };
  }

  /** The revision that is deployed is the journal, a hot fix included. */
  async #asFound(objects: KubeObject[]): Promise<NonNullable<Journal['release']>> {
    const { step, client, release } = this.#deploy;
    const deployed = release.history.find(({ status }) => status === 'deployed');
    const mayBeUnready =
      step.request.RequestType === 'Update' ? objects.filter((one) => !NEVER_UNREADY.includes(groupKind(one))) : [];
    const live = await readMany(client, mayBeUnready.map(refOf));
    const unready = [...live].filter(([, object]) => readinessOf(object).state !== 'ready').map(([key]) => key);
    return {
      latest: release.history[0]?.number ?? 0,
      deployed: deployed && { revision: deployed.number, uid: deployed.uid },
      unready: unready.length > 0 ? unready : undefined,
    };
  }

  /** A new claim notes the revision that it found, by which it knows the release until Helm has run. */
  #ledgerOnClaiming(): Ledger {
    const { release, claimant } = this.#deploy;
    const { ownership, history } = release;
    const ledger = ownership ? release.ledger : { deployments: [] };
    const found = history.find(({ status }) => status === 'deployed') ?? history[0];
    if (!found || claimOf(ownership, claimant)) return ledger;
    return {
      ...ledger,
      found: [...(ledger.found ?? []), { claim: keyOfClaim(claimant), revision: found.number, uid: found.uid }],
    };
  }

  /** Of what was there before Helm ran. What Helm made, its marks tell. */
  #withUids(entries: Entry[]): Entry[] {
    const { pairs = [], takeovers = [] } = this.#prepared?.installation ?? {};
    const known = new Map(listedFor(this.#deploy).map((entry) => [keyOf(entry), entry]));
    const uids = new Map(pairs.map(({ live }) => [keyOf(refOf(live)), live.metadata.uid]));
    const adopted = new Set(
      takeovers.filter(({ ownership }) => ownership?.origin === 'adopted').map(({ live }) => keyOf(refOf(live))),
    );
    return entries.map((entry) => {
      const key = keyOf(entry);
      const uid = uids.get(key) ?? known.get(key)?.uid;
      return {
        ...entry,
        uid,
        adopted: adopted.has(key) || (uid === known.get(key)?.uid && known.get(key)?.adopted) || undefined,
      };
    });
  }
}
