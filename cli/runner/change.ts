// One create or update of a stack's resources, and the record that undoes it.
import { setMaxListeners } from 'node:events';
import { canonicalJson } from '../../lambdas/contract/json.ts';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';
import { isCustom } from '../template/resource-types.ts';
import type { ResourceDefinition } from '../template/template.ts';
import type { Deployment } from './deployment.ts';
import { discard, operate, remove } from './operations.ts';
import { inDependencyOrder, reversed } from './schedule.ts';
import type { DesiredResource, Resource, StackContext } from './types.ts';

const CANCEL_AFTER_MS = 10_000;
const NEVER = new AbortController().signal;

export class Change {
  readonly #stack: StackContext;
  readonly #deployment: Deployment;
  readonly #before: Map<string, Resource>;
  /** What each Create or Update left, failed ones included. */
  readonly #touched = new Map<string, Resource>();
  #isRolledBack = false;

  constructor(stack: StackContext, deployment: Deployment) {
    this.#stack = stack;
    this.#deployment = deployment;
    this.#before = new Map(stack.resources);
  }

  get isEmpty(): boolean {
    return this.#touched.size === 0 && this.#before.size === this.#deployment.graph.size;
  }

  /** The side of each replacement that is no longer the stack's. */
  get replaced(): Resource[] {
    return [...this.#touched].flatMap(([logicalId, after]) => {
      const [before, current] = [this.#before.get(logicalId), this.#stack.resources.get(logicalId)];
      return before ? [before, after].filter(({ physicalId }) => physicalId !== current?.physicalId) : [];
    });
  }

  /**
   * Gives the first failure. After it nothing new starts, and what is running is cancelled unless it ends soon.
   * With rollback off, only what depends on a failed resource is held back.
   */
  async apply(cancelled: AbortSignal = NEVER): Promise<string | undefined> {
    const { graph, template } = this.#deployment;
    const { disableRollback, cancelAfterMs = CANCEL_AFTER_MS } = this.#stack.account.options;
    const impatience = new AbortController();
    const signal = AbortSignal.any([cancelled, impatience.signal]);
    setMaxListeners(0, signal);
    let first: string | undefined;
    let timer: NodeJS.Timeout | undefined;
    await inDependencyOrder(graph, async (logicalId) => {
      const definition = template.resources.get(logicalId);
      if (signal.aborted) first ??= 'Cancelled';
      if ((first && !disableRollback) || !definition) return false;
      const failure = await this.#applyOne(definition, signal);
      if (!failure) return true;
      first ??= failure;
      if (!disableRollback) timer ??= setTimeout(() => impatience.abort(), cancelAfterMs);
      return false;
    });
    clearTimeout(timer);
    return first;
  }

  /** Sends each Update again with old and new swapped. What was made or replaced goes in the clean-up. */
  async rollBack(): Promise<string | undefined> {
    let first: string | undefined;
    await inDependencyOrder(graphOf(this.#before), async (logicalId) => {
      const [before, after] = [this.#before.get(logicalId), this.#touched.get(logicalId)];
      if (!before) return true;
      this.#stack.resources.set(logicalId, before);
      if (!after) return true;
      if (after.physicalId !== before.physicalId && !this.#stack.account.options.reversesReplacements) {
        this.#stack.announce(before.definition, 'UPDATE_COMPLETE', undefined, before.physicalId);
        return true;
      }
      const { resource = before, failure } = await operate(this.#stack, 'UPDATE', before, (provider) =>
        provider.nested ? provider.nested.rollBack(before) : provider.update(before, after, NEVER),
      );
      this.#stack.resources.set(logicalId, resource);
      first ??= failure;
      return !failure;
    });
    this.#isRolledBack = true;
    return first;
  }

  /** Deletes the side that lost: the old one after an update, the new one after its rollback. */
  async cleanUp(): Promise<void> {
    const stack = this.#stack;
    const losers = this.#isRolledBack ? this.#touched : this.#before;
    const winners = this.#isRolledBack ? this.#before : this.#deployment.graph;
    const order = this.#isRolledBack ? this.#deployment.graph : graphOf(this.#before);
    await inDependencyOrder(reversed(order), async (logicalId) => {
      const [loser, current] = [losers.get(logicalId), stack.resources.get(logicalId)];
      if (!loser || !current) return true;
      if (!winners.has(logicalId)) {
        await discard(stack, loser, loser.deletionPolicy, this.#isRolledBack);
        stack.resources.delete(logicalId);
      } else if (loser.physicalId !== current.physicalId) {
        await discard(stack, loser, this.#isRolledBack ? 'Delete' : current.updateReplacePolicy, false);
      } else await stack.account.providerOf(current).nested?.cleanUp(current);
      return true;
    });
  }

  async #applyOne(definition: ResourceDefinition, signal: AbortSignal): Promise<string | undefined> {
    const stack = this.#stack;
    const { logicalId } = definition;
    let before = this.#before.get(logicalId);
    let desired: DesiredResource;
    try {
      desired = await this.#deployment.desired(definition);
      if (before && isCustom(definition.type) && before.properties.ServiceToken !== desired.properties.ServiceToken) {
        throw new Failure('Modifying service token is not allowed');
      }
    } catch (error) {
      stack.announce(definition, before ? 'UPDATE_FAILED' : 'CREATE_FAILED', messageOf(error));
      return `${logicalId}: ${messageOf(error)}`;
    }
    // A nested template can change behind an unchanged URL.
    const isNested = stack.account.providerOf(desired).nested !== undefined;
    // A retry with rollback off. AWS does not say in which order the Delete and the new Create come.
    if (before?.status === 'CREATE_FAILED' && !isNested) {
      const failure = await remove(stack, before, 'Delete', false);
      if (failure) return failure;
      for (const resources of [this.#before, stack.resources]) resources.delete(logicalId);
      before = undefined;
    }
    const isUnchanged = before && canonicalJson(before.properties) === canonicalJson(desired.properties);
    if (before && isUnchanged && !isNested && before.status !== 'UPDATE_FAILED') {
      stack.resources.set(logicalId, { ...before, ...desired });
      return undefined;
    }
    const { resource, failure } = await operate(
      stack,
      before ? 'UPDATE' : 'CREATE',
      { ...before, ...desired },
      (provider) => (before ? provider.update(desired, before, signal) : provider.create(desired, signal)),
    );
    if (resource) {
      this.#touched.set(logicalId, resource);
      // A retry's old properties are the last that succeeded.
      stack.resources.set(logicalId, failure && before ? { ...before, status: resource.status } : resource);
    }
    return failure;
  }
}

export function graphOf(resources: Map<string, Resource>): Map<string, string[]> {
  return new Map([...resources].map(([logicalId, { needs }]) => [logicalId, needs]));
}
