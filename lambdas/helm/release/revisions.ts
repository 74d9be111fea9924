// A release's revisions, as the labels of Helm's records tell of them.

export interface Revision {
  number: number;
  status: string;
  uid: string;
  /** The step of ours that wrote it, or the one before it. */
  step?: string;
}

/** One run of Helm. */
export type Run = {
  verb: 'install' | 'upgrade' | 'rollback' | 'uninstall' | 'test';
  /** The revision that it will write. */
  revision: number;
  /** The step that runs it. */
  step: string;
};

/** The record's UID tells a revision from one of the same number in a release that was installed anew. */
export function isOnRecord({ uid }: { uid: string }, history: Revision[]): boolean {
  return history.some((revision) => revision.uid === uid);
}

export function isUnderWay({ status }: Revision): boolean {
  return status.startsWith('pending-') || status === 'uninstalling';
}

export function hasWorked({ status }: Revision): boolean {
  return status === 'deployed' || status === 'superseded';
}

/** `helm rollback` copies the labels of the revision that it goes back to. */
export function isRollbackTo(target: Revision | undefined, revision: Revision): boolean {
  return target !== undefined && revision.number > target.number && revision.step === target.step;
}

/** If not, the next run is an install: an upgrade would skip the install hooks. `history` is newest first. */
export function isInstalled(history: Revision[]): boolean {
  return history.some(hasWorked) && history[0]?.status !== 'uninstalled';
}

/** The revision that the run wrote, if it came that far. */
export function writtenBy(run: Run, history: Revision[]): Revision | undefined {
  const revision = history.find(({ number }) => number === run.revision);
  if (!revision || run.verb === 'test') return undefined;
  if (run.verb === 'install' || run.verb === 'upgrade') return revision.step === run.step ? revision : undefined;
  // These two commands take no labels.
  const underWay = run.verb === 'rollback' ? 'pending-rollback' : 'uninstalling';
  return !isUnderWay(revision) || revision.status === underWay ? revision : undefined;
}
