/** What one step of a request tells the next. It travels in hand-overs, so its keys are a stored format. */
export interface Checkpoint {
  /** A step has asked for `Progress.stack`. */
  wantsStack?: boolean;

  /** How far a manifest has been applied. */
  rollout?: {
    /** A digest of its objects' names. */
    manifest: string;
    /** How many objects have had their dry run. */
    rehearsed: number;
    written: number;
  };

  /** A release: Helm was stopped while it waited for the workloads, and what has become of them since. */
  workloads?: 'unready' | 'ready';
  /** The last step paused so that Helm would get a whole invocation. */
  hasPausedForHelm?: boolean;
  /** The step that last took the release's lease. */
  leasedIn?: string;
  /** How often Helm was stopped or killed. */
  interruptions?: number;
  /** Server-side apply refused the chart. */
  isClientSide?: boolean;
  /** Its hooks showed only once it was rendered. */
  hasHiddenHooks?: boolean;
  deleteHooksFailed?: boolean;

  /** CopyZips: how many keys are done. */
  keysDone?: number;
  /** LambdaCleanup: an interface has shown up; and, by id, whether one serves a function that is still there. */
  sawInterfaces?: boolean;
  servesLiveFunction?: Record<string, boolean>;
}
