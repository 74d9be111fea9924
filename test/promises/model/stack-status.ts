// What DescribeStacks says about a history's root stack and its nested stacks.
import { randomBytes } from 'node:crypto';
import { newStackId, unique } from '../../support/cloudformation.ts';

/** A resource with such a logical id lives in a nested stack of its own. */
export const isNested = (id) => id.startsWith('Nested');

export class StackStatus {
  /** False while the next deployment would have to create the stack. */
  exists = false;
  root;
  #name = unique('stack');
  #nestedIds = {};
  #h;

  constructor(h) {
    this.#h = h;
    h.aws.stacks.clear();
  }

  /** A stack whose creation rolled back can only be made again, under a new id. */
  prepare() {
    if (!this.exists) [this.root, this.#nestedIds] = [this.#h.stack({ id: newStackId(this.#name) }), {}];
  }

  begin(options) {
    if (this.exists) this.root.begin(options);
    this.set(this.exists ? 'UPDATE_IN_PROGRESS' : 'CREATE_IN_PROGRESS');
  }

  /** Nested stacks that are not being made or deleted go through the same states as their root. */
  set(status) {
    this.root.set(status);
    for (const stack of this.#h.aws.stacks.values()) {
      if (stack.rootId === this.root.id && stack.status.startsWith('UPDATE')) stack.status = status;
    }
  }

  /** The StackId for a resource. `nestedStatus` is for a nested stack that comes or goes with it. */
  stackOf(id, nestedStatus) {
    const [{ stacks }, rootId] = [this.#h.aws, this.root.id];
    if (!isNested(id)) return rootId;
    if (nestedStatus === 'CREATE_IN_PROGRESS')
      this.#nestedIds[id] = newStackId(`${this.#name}-${id}-${randomBytes(6).toString('hex').toUpperCase()}`);
    const root = stacks.get(rootId);
    stacks.set(this.#nestedIds[id], { ...root, status: nestedStatus ?? root.status, rootId, parentId: rootId });
    return this.#nestedIds[id];
  }
}
