// One stack's status, as DescribeStacks shows it. The test sends the events itself.
import type { Aws } from '../../cli/sandbox/index.ts';
import { newStackId, type Resource } from './cloudformation.ts';

type MakeResource = (type: string | undefined, ids: { logicalId?: string; stackId: string }) => Resource;

export type StackOptions = { nested?: boolean; id?: string };
export type PlayedStack = ReturnType<typeof playStack>;

/** It starts in CREATE_IN_PROGRESS. A nested stack has a root of its own, and the two go through the same states. */
export function playStack({ stacks, lambda }: Aws, makeResource: MakeResource, options: StackOptions = {}) {
  const { nested = false, id = newStackId() } = options;
  const rootId = nested ? newStackId() : id;
  const creationTime = new Date().toISOString();
  let lastUpdatedTime: string | undefined;

  const set = (status: string, reason?: string) => {
    const description = { status, reason, creationTime, lastUpdatedTime };
    stacks.set(rootId, description);
    if (nested) stacks.set(id, { ...description, rootId, parentId: rootId });
  };
  /** Resolves when no invocation about this stack is running or queued, such as a gateway that follows it. */
  const idle = () => lambda.idle([id, rootId]);
  set('CREATE_IN_PROGRESS');

  return {
    id,
    rootId,
    set,
    idle,
    resource: (type?: string, logicalId?: string) => makeResource(type, { logicalId, stackId: id }),

    /** Starts an update. Its time is later than that of the last one, however soon it comes. */
    begin() {
      lastUpdatedTime = new Date(Math.max(Date.now(), Date.parse(lastUpdatedTime ?? creationTime) + 1)).toISOString();
      set('UPDATE_IN_PROGRESS');
    },

    rollBack: () => set('UPDATE_ROLLBACK_IN_PROGRESS'),

    async commit() {
      set('UPDATE_COMPLETE_CLEANUP_IN_PROGRESS');
      await idle();
      set('UPDATE_COMPLETE');
    },
  };
}
