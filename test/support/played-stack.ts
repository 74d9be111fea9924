// One stack's status, as DescribeStacks shows it. The test sends the events itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { stackAskedFor } from '../../cli/sandbox/aws/cloudformation.ts';
import type { Aws } from '../../cli/sandbox/index.ts';
import { newStackId, type Resource } from './cloudformation.ts';

type MakeResource = (type: string | undefined, ids: { logicalId?: string; stackId: string }) => Resource;
type Requests = () => unknown;

export type StackOptions = { nested?: boolean; id?: string };
export type PlayedStack = ReturnType<typeof playStack>;

const LONGEST_WAIT_MS = 300_000;

/** It starts in CREATE_IN_PROGRESS. A nested stack has a root of its own, and the two go through the same states. */
export function playStack(aws: Aws, makeResource: MakeResource, options: StackOptions = {}) {
  const { stacks, lambda } = aws;
  const { nested = false, id = newStackId() } = options;
  const rootId = nested ? newStackId() : id;
  const creationTime = new Date().toISOString();
  let lastUpdatedTime: string | undefined;
  let disableRollback = false;

  const set = (status: string, reason?: string) => {
    const description = { status, reason, creationTime, lastUpdatedTime, disableRollback };
    stacks.set(rootId, description);
    if (nested) stacks.set(id, { ...description, rootId, parentId: rootId });
  };
  const atRest = () => lambda.idle([id, rootId]).then(() => true);
  /** Resolves when no invocation about this stack is running or queued, such as a gateway that follows it. */
  const idle = async () => {
    if (await Promise.race([atRest(), sleep(LONGEST_WAIT_MS, false, { ref: false })])) return;
    throw new Error(`A function is still at work on a stack that is ${stacks.get(rootId)?.status}`);
  };
  /** Starts an update. Its time is later than that of the last one, however soon it comes. */
  const begin = ({ isRollbackOff = false } = {}) => {
    disableRollback = isRollbackOff;
    lastUpdatedTime = new Date(Math.max(Date.now(), Date.parse(lastUpdatedTime ?? creationTime) + 1)).toISOString();
    set('UPDATE_IN_PROGRESS');
  };
  const commit = async (cleanUp?: Requests) => {
    set('UPDATE_COMPLETE_CLEANUP_IN_PROGRESS');
    await cleanUp?.();
    await idle();
    set('UPDATE_COMPLETE');
  };
  set('CREATE_IN_PROGRESS');

  return {
    id,
    rootId,
    set,
    idle,
    resource: (type?: string, logicalId?: string) => makeResource(type, { logicalId, stackId: id }),

    begin,
    commit,
    rollBack: () => set('UPDATE_ROLLBACK_IN_PROGRESS'),

    /** An update that commits. `cleanUp` sends the Deletes of its last phase. */
    async deploy(work: Requests, cleanUp?: Requests) {
      begin();
      await work();
      await commit(cleanUp);
    },

    /** Rolls back the update that is under way, from start to end. */
    async undo(work?: Requests, cleanUp?: Requests) {
      set('UPDATE_ROLLBACK_IN_PROGRESS');
      await work?.();
      set('UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS');
      await cleanUp?.();
      set('UPDATE_ROLLBACK_COMPLETE');
      await idle();
    },

    /** Resolves when a follower, if there is one, has acted on the present status: it asks a second time, or ends. */
    async noticed() {
      const { promise, resolve } = Promise.withResolvers<void>();
      let looks = 0;
      const stop = aws.observe((call) => {
        if (call.operation === 'DescribeStacks' && stackAskedFor(stacks, call)?.[0] === rootId && ++looks > 1)
          resolve();
      });
      await Promise.race([promise, atRest()]).finally(stop);
    },

    /** Kills every gateway of the harness until Lambda has given up on this stack's. Resolves to the number of kills. */
    async killFollower() {
      const resting = atRest();
      let kills = 0;
      while (!(await Promise.race([resting, sleep(50, false)]))) kills += lambda.kill('gateway');
      return kills;
    },

    /** The objects that a rollback has reported as impossible to undo, from that line of the functions' logs on. */
    notUndone(from = 0) {
      const lines = lambda.logs.slice(from).filter(({ text }) => text.includes(`"stack":"${id.split('/')[1]}"`));
      return lines.flatMap(({ text }) => /"level":"WARN","message":"Cannot undo (\S+): ./.exec(text)?.[1] ?? []);
    },
  };
}
