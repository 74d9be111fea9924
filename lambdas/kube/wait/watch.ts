import { mapsAt } from '../fields.ts';
import { type ClusterReader, groupKind, groupOf, type KubeObject, type ObjectRef } from '../object.ts';
import { observedGeneration } from '../readiness/conditions.ts';
import { eventsAbout, jobsSeenSince } from '../readiness/events.ts';
import { failed, READY, type Readiness, waiting } from '../readiness/readiness.ts';
import { readinessOf, type Surroundings } from '../readiness/rules.ts';
import type { Expectation } from './expectations.ts';

/** How long a controller gets to take back a failure that may be about the previous spec. */
const SECOND_THOUGHTS_MS = 5000;
/** Events are written a moment after the fact. */
const EVENT_DELAY_MS = 2000;

/** Everything that is awaited of one object. */
export class Watch {
  readonly ref: ObjectRef;
  readonly expectations: Expectation[] = [];
  mustBeReady = false;
  /** Set for a Job that deletes itself when it ends. */
  selfDeleting: { uid?: string } | undefined;
  /** The latest copy. A Job's is kept after it has deleted itself. */
  object: KubeObject | undefined;
  /** It is held up by its own state, as against an unmet expectation. */
  isUnready = false;
  complaint = 'is not ready';
  readiness: Readiness = waiting('not read yet');
  #doubtSince: number | undefined;

  constructor(ref: ObjectRef) {
    this.ref = ref;
  }

  async observe(reader: ClusterReader, object: KubeObject | undefined, surroundings: Surroundings): Promise<void> {
    if (!object && this.selfDeleting) {
      this.readiness = await this.#outcomeOfVanishedJob(reader, this.selfDeleting.uid ?? this.object?.metadata.uid);
      return;
    }
    this.object = object;
    const own = object ? readinessOf(object, surroundings) : waiting('it does not exist');
    const unmet = this.expectations.find(({ isMet }) => !isMet(object));
    this.isUnready = this.mustBeReady && own.state !== 'ready';
    this.complaint = this.isUnready || !unmet ? 'is not ready' : unmet.complaint;
    if (!this.isUnready && !unmet) this.readiness = READY;
    else if (own.state === 'ready') this.readiness = waiting('');
    else if (own.state === 'failed' && object && mayPredateSpec(object) && this.#inDoubt(SECOND_THOUGHTS_MS)) {
      this.readiness = waiting(own.reason);
    } else this.readiness = own;
    if (own.state !== 'failed') this.#doubtSince = undefined;
  }

  async #outcomeOfVanishedJob(reader: ClusterReader, uid: string | undefined): Promise<Readiness> {
    // Helm makes a chart's Job, which may be gone before we first look.
    const seen = uid ? [uid] : await jobsSeenSince(reader, this.ref, reader.scope.clock.times.startedAt);
    const events =
      seen?.length === 0 ? [] : await eventsAbout(reader, { namespace: this.ref.namespace, uid: seen?.[0] });
    if (!events?.some(({ reason }) => reason === 'Completed')) {
      const failure = events?.find(
        ({ isWarning, reason }) => isWarning && /Exceeded|PodFailurePolicy|Index/.test(reason),
      );
      if (failure) return failed(`${failure.reason}: ${failure.message}; it has since deleted itself`);
      if (events && this.#inDoubt(EVENT_DELAY_MS)) return waiting('it is gone, and no event says how it ended');
    }
    const unread = this.expectations.find(({ attribute, isMet }) => attribute && !isMet(this.object));
    if (!unread) return READY;
    return failed(
      `it deleted itself before attribute ${unread.attribute?.name} was read; raise ttlSecondsAfterFinished`,
    );
  }

  #inDoubt(forMs: number): boolean {
    this.#doubtSince ??= Date.now();
    return Date.now() - this.#doubtSince < forMs;
  }
}

/** Whether a failure may be about the previous spec. A rollback must not trip on the failure that caused it. */
function mayPredateSpec(object: KubeObject): boolean {
  if ((object.metadata.generation ?? 1) === 1) return false;
  // Its controller acknowledges a new spec first, and takes back an exceeded deadline only once pods move.
  if (groupKind(object) === 'Deployment.apps') return true;
  // Some controllers, such as ACK's, never say which generation a condition is about.
  const statuses = [object.status, ...mapsAt(object, 'status.conditions')];
  const saysGeneration = statuses.some((status) => observedGeneration(status, 0) > 0);
  return groupOf(object.apiVersion).includes('.') && !saysGeneration;
}
