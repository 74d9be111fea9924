// What DescribeStacks says about a history's root stack and its nested stacks.
import { newStackId, unique } from '../../support/cloudformation.ts';

/** A resource with such a logical id lives in a nested stack of its own. */
export const isNested = (id) => id.startsWith('Nested');

export class StackStatus {
  /** False until a deployment has been committed. */
  exists = false;
  #name = unique('stack');
  #rootId;
  #nestedIds = {};
  #stacks;

  /** `stacks` is the map that the sandbox answers from. */
  constructor(stacks) {
    this.#stacks = stacks;
    stacks.clear();
  }

  /** Nested stacks that are not being made or deleted go through the same states as their root. */
  set(status) {
    // A stack whose creation rolled back can only be made again, under a new id.
    if (status === 'CREATE_IN_PROGRESS') [this.#rootId, this.#nestedIds] = [newStackId(this.#name), {}];
    this.#stacks.set(this.#rootId, { status });
    for (const stack of this.#stacks.values()) {
      if (stack.rootId === this.#rootId && stack.status.startsWith('UPDATE')) stack.status = status;
    }
  }

  /** The StackId for a resource. `nestedStatus` is for a nested stack that comes or goes with it. */
  stackOf(id, nestedStatus) {
    const rootId = this.#rootId;
    if (!isNested(id)) return rootId;
    if (nestedStatus === 'CREATE_IN_PROGRESS') this.#nestedIds[id] = newStackId(unique(`${this.#name}-${id}`));
    const status = nestedStatus ?? this.#stacks.get(rootId).status;
    this.#stacks.set(this.#nestedIds[id], { status, rootId, parentId: rootId });
    return this.#nestedIds[id];
  }
}
