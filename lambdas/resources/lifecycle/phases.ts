// The order in which every Create and Update of a manifest, a release or a patch runs, and what happens if it stops.
import type { AccessProperties } from '../../contract/common.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { isFinal, messageOf, orElse } from '../../runtime/errors.ts';
import type { Applied, Step } from '../../runtime/resource.ts';
import { Superseded } from '../../state/fence.ts';
import { withCluster } from '../cluster-access.ts';

/** The record that holds a resource's fence: an inventory, or the record of a patch. */
export interface Fenced {
  readonly isSuperseded: boolean;
  noteSuperseded(): Promise<void>;
}

/** A step may stop in any phase, and the next starts from the first again, so each phase must be idempotent. */
export interface Phases {
  record: Fenced;
  /** Refuses what can be refused before a write, then shuts out older requests. */
  begin(): Promise<void>;
  /** Writes, and waits until all is ready. */
  work(): Promise<Applied>;
  /** Removes what is no longer wanted, and will not be pruned later. */
  cleanUp(): Promise<void>;
  /** Records success, unless a newer request has come meanwhile. */
  commit(): Promise<Pick<Applied, 'followWith'> | undefined>;
  markFailed?(reason: string): Promise<void>;
  /** For a superseded request: takes back what it wrote that the newer one does not want. */
  retract(): Promise<void>;
  /** Gives the error to report in place of this one. */
  explain?(error: unknown): Promise<unknown>;
}

/** `open` reads, and writes nothing. */
export function applyInPhases(
  step: Step<AccessProperties>,
  open: (client: KubeClient) => Promise<Phases>,
): Promise<Applied> {
  return withCluster(step, step.properties, async (client) => {
    const phases = await open(client);
    const { record } = phases;
    try {
      if (record.isSuperseded) throw new Superseded();
      await phases.begin();
      const applied = await phases.work();
      await phases.cleanUp();
      return { ...applied, ...(await phases.commit()) };
    } catch (error) {
      const explained = (await phases.explain?.(error)) ?? error;
      if (isFinal(error) && !(error instanceof Superseded) && step.fixedId)
        await phases.markFailed?.(step.redactor.redact(messageOf(explained))).catch(orElse(undefined));
      if (error instanceof Superseded || record.isSuperseded) {
        await phases.retract();
        await record.noteSuperseded();
      }
      throw explained;
    }
  });
}
