// The order in which every Create and Update of a manifest, a release or a patch runs, and what happens if it stops.
import type { AccessProperties } from '../../contract/common.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { Failure, orElse, TransientFailure } from '../../runtime/errors.ts';
import type { Applied, Step } from '../../runtime/resource.ts';
import { Superseded } from '../../state/fence.ts';
import { withCluster } from '../cluster-access.ts';

/** The record that holds a resource's fence: an inventory, or the record of a patch. */
export interface Fenced {
  readonly isSuperseded: boolean;
  markFailed?(): Promise<void>;
  noteSuperseded(): Promise<void>;
}

/** A step may stop in any phase, and the next starts from the first again, so each phase must be idempotent. */
export interface Phases<Begun> {
  record: Fenced;
  /** Refuses what can be refused before a write, then shuts out older requests. */
  begin(): Promise<Begun>;
  /** Writes, and waits until all is ready. */
  work(begun: Begun): Promise<Applied>;
  /** Removes what is no longer wanted. */
  cleanUp(begun: Begun): Promise<void>;
  /** Records success, unless a newer request has come meanwhile. */
  commit(): Promise<void>;
  /** For a superseded request: takes back what it wrote that the newer one does not want. */
  undo(): Promise<void>;
}

/** `open` reads, and writes nothing. */
export function applyInPhases<Begun>(
  step: Step<AccessProperties>,
  open: (client: KubeClient) => Promise<Phases<Begun>>,
): Promise<Applied> {
  return withCluster(step, step.properties, async (client) => {
    const phases = await open(client);
    const { record } = phases;
    try {
      if (record.isSuperseded) throw new Superseded();
      const begun = await phases.begin();
      const applied = await phases.work(begun);
      await phases.cleanUp(begun);
      await phases.commit();
      return applied;
    } catch (error) {
      const isFinal = error instanceof Failure && !(error instanceof TransientFailure || error instanceof Superseded);
      if (isFinal && step.fixedId) await record.markFailed?.().catch(orElse(undefined));
      if (error instanceof Superseded || record.isSuperseded) {
        await phases.undo();
        await record.noteSuperseded();
      }
      throw error;
    }
  });
}
