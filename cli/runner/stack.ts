// A stack's life, phase by phase. A nested stack goes through the same phases when its parent does.
import { randomUUID } from 'node:crypto';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';
import { ACCOUNT_ID, REGION, type ResourceSummary, type StackDescription } from '../sandbox/types.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { NO_ECHO, resolveParameters, valuesOf } from '../template/parameters.ts';
import { withParameters } from '../template/read.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import { Change, graphOf } from './change.ts';
import { Deployment, SSM_REMEDY } from './deployment.ts';
import { discard, remove } from './operations.ts';
import { inDependencyOrder, reversed } from './schedule.ts';
import type { AccountContext, Resource, StackContext, StackResult } from './types.ts';

const UPDATABLE = ['CREATE_COMPLETE', 'UPDATE_COMPLETE', 'UPDATE_ROLLBACK_COMPLETE', 'CREATE_FAILED', 'UPDATE_FAILED'];

export interface Nesting {
  parent: Stack;
  logicalId: string;
}

export class Stack implements StackContext {
  readonly account: AccountContext;
  readonly name: string;
  readonly path: string;
  readonly id: string;
  readonly resources = new Map<string, Resource>();
  readonly retained: Resource[] = [];
  status = 'REVIEW_IN_PROGRESS';
  /** The template that was last deployed in full. */
  deployment: Deployment | undefined;
  /** Until its clean-up. */
  #update: { change: Change; previous: Deployment | undefined } | undefined;
  /** What updates that never came to their clean-up have replaced. */
  readonly #replaced: Resource[] = [];
  #reason: string | undefined;
  readonly #times: Pick<StackDescription, 'creationTime' | 'lastUpdatedTime'> = {};
  #firstAttempt: Deployment | undefined;
  /** The last event of each resource. */
  readonly #summaries = new Map<string, ResourceSummary>();
  readonly #descriptions: Map<string, StackDescription>;
  /** From the parent up to the root. */
  readonly #ancestorIds: string[];

  /** The stack keeps its entry in `descriptions` true. */
  constructor(account: AccountContext, name: string, descriptions: Map<string, StackDescription>, nesting?: Nesting) {
    this.account = account;
    this.name = name;
    this.path = nesting ? `${nesting.parent.path}/${nesting.logicalId}` : name;
    this.#ancestorIds = nesting ? [nesting.parent.id, ...nesting.parent.#ancestorIds] : [];
    this.#descriptions = descriptions;
    this.id = `arn:aws:cloudformation:${REGION}:${ACCOUNT_ID}:stack/${name}/${randomUUID()}`;
  }

  /** CloudFormation shows a template and parameters from the moment that a create starts. */
  get shownDeployment(): Deployment | undefined {
    return this.deployment ?? this.#firstAttempt;
  }

  get shownOutputs(): Record<string, string> {
    const outputs = Object.entries(this.deployment?.outputs ?? {});
    return Object.fromEntries(outputs.map(([name, value]) => [name, this.account.mask(value)]));
  }

  /** Rejects when CloudFormation would refuse the call. A failure after that is a result. */
  async create(template: Template, parameters: Record<string, string> = {}): Promise<StackResult> {
    if (this.status !== 'REVIEW_IN_PROGRESS') throw new Failure(`The stack ${this.name} exists already`);
    const failure = await this.advance(await this.prepare(template, new Map(Object.entries(parameters))));
    if (failure && !this.account.options.disableRollback) {
      this.#enter('ROLLBACK_IN_PROGRESS');
      this.#enter((await this.#removeAll(true)) ? 'ROLLBACK_FAILED' : 'ROLLBACK_COMPLETE');
    }
    return this.#result(failure);
  }

  /** Ends when the functions have done what they leave for the commit, though CloudFormation would not wait for that. */
  async update(template: Template, parameters: Record<string, string> = {}): Promise<StackResult> {
    const failure = await this.advance(await this.#prepareUpdate(template, parameters));
    if (failure && this.account.options.disableRollback) return this.#result(failure);
    if (!failure || !(await this.rollBack())) await this.cleanUp();
    if (!failure) await this.account.idle(this.id);
    return this.#result(failure);
  }

  /** An update that is cancelled at its very end. Only a failure of the rollback counts. */
  async rehearseRollback(template: Template, parameters: Record<string, string> = {}): Promise<StackResult> {
    await this.#apply(await this.#prepareUpdate(template, parameters));
    const failure = await this.rollBack();
    if (!failure) await this.cleanUp();
    return this.#result(failure);
  }

  async delete(): Promise<StackResult> {
    return this.#result(await this.tearDown(false));
  }

  async prepare(written: Template, given: ReadonlyMap<string, string>): Promise<Deployment> {
    const { account } = this;
    const parameters = await resolveParameters(written, {
      given,
      fallback: (name) => account.options.parameterFallback?.(written, name),
      readSsm: (name) => account.ssm.read(name),
      ssmRemedy: SSM_REMEDY,
    });
    for (const { noEcho, value } of parameters.values()) if (noEcho) account.hide(String(value));
    const template = withParameters(written, { stackId: this.id, parameters: valuesOf(parameters) });
    account.options.checkTemplate?.(template);
    const deployment = new Deployment(this, template, parameters);
    for (const [logicalId, { definition }] of this.resources) {
      const next = template.resources.get(logicalId);
      if (next && deployment.graph.has(logicalId) && next.type !== definition.type) {
        throw template.source.failure(
          `the type of ${logicalId} cannot change. Give it a new logical id`,
          next.body,
          'Type',
        );
      }
    }
    return deployment;
  }

  /** Creates and updates resources, and deletes none. Gives the first failure. */
  async advance(deployment: Deployment, cancelled?: AbortSignal): Promise<string | undefined> {
    const failure = await this.#apply(deployment, cancelled);
    if (failure) return failure;
    this.deployment = deployment;
    const reason = this.#update?.change.isEmpty ? 'No resource changed' : undefined;
    this.#enter(this.#update ? 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS' : 'CREATE_COMPLETE', reason);
    return undefined;
  }

  async rollBack(): Promise<string | undefined> {
    if (!this.#update) return undefined;
    this.#enter('UPDATE_ROLLBACK_IN_PROGRESS');
    this.deployment = this.#update.previous;
    const failure = await this.#update.change.rollBack();
    this.#enter(failure ? 'UPDATE_ROLLBACK_FAILED' : 'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS');
    return failure;
  }

  async cleanUp(): Promise<void> {
    if (!this.#update) return;
    await this.#update.change.cleanUp();
    this.#update = undefined;
    await this.#discardReplaced();
    this.#enter(this.status.replace('_CLEANUP_IN_PROGRESS', ''));
  }

  async tearDown(isCreateRollback: boolean): Promise<string | undefined> {
    const inUse = this.#exportInUse(new Map());
    if (inUse) return inUse;
    this.#enter('DELETE_IN_PROGRESS');
    this.#abandonUpdate();
    await this.#discardReplaced();
    const failure = await this.#removeAll(isCreateRollback);
    if (!failure) this.deployment = undefined;
    this.#enter(failure ? 'DELETE_FAILED' : 'DELETE_COMPLETE');
    return failure;
  }

  announce(
    { logicalId, type }: Pick<ResourceDefinition, 'logicalId' | 'type'>,
    status: string,
    reason?: string,
    physicalId?: string,
  ): void {
    const { account, path: stack } = this;
    const details = { reason: reason && account.mask(reason), physicalId: physicalId && account.mask(physicalId) };
    const event = { time: new Date().toISOString(), stack, logicalId, type, status, ...details };
    if (logicalId !== this.name || type !== NESTED_STACK) this.#summaries.set(logicalId, { ...event, physicalId });
    this.#describe();
    account.options.onEvent?.(event);
  }

  async #prepareUpdate(template: Template, parameters: Record<string, string>): Promise<Deployment> {
    if (!UPDATABLE.includes(this.status)) {
      throw new Failure(`The stack ${this.name} is ${this.status}, and cannot be updated`);
    }
    return this.prepare(template, new Map(Object.entries(parameters)));
  }

  async #apply(deployment: Deployment, cancelled?: AbortSignal): Promise<string | undefined> {
    const [isUpdate, change] = [this.status !== 'REVIEW_IN_PROGRESS', new Change(this, deployment)];
    const verb = isUpdate ? 'UPDATE' : 'CREATE';
    this.#abandonUpdate();
    if (isUpdate) this.#update = { change, previous: this.deployment };
    this.#firstAttempt ??= deployment;
    this.#times[isUpdate ? 'lastUpdatedTime' : 'creationTime'] = new Date().toISOString();
    this.#enter(`${verb}_IN_PROGRESS`);
    const failure = (await change.apply(cancelled)) ?? this.#finish(deployment);
    // A nested stack whose creation fails does not roll itself back: it waits for its parent to delete it.
    const stays = this.account.options.disableRollback || (!isUpdate && this.#ancestorIds.length > 0);
    if (failure && stays) this.#enter(`${verb}_FAILED`);
    return failure;
  }

  #abandonUpdate(): void {
    this.#replaced.push(...(this.#update?.change.replaced ?? []));
    this.#update = undefined;
  }

  async #discardReplaced(): Promise<void> {
    for (const old of this.#replaced.splice(0)) {
      const isBack = old.physicalId === this.resources.get(old.definition.logicalId)?.physicalId;
      if (!isBack) await discard(this, old, old.updateReplacePolicy, false);
    }
  }

  #enter(status: string, reason?: string): void {
    [this.status, this.#reason] = [status, reason];
    this.#describe();
    // A nested stack shows as its parent's resource.
    if (this.path === this.name) this.announce({ logicalId: this.name, type: NESTED_STACK }, status, reason, this.id);
  }

  #describe(): void {
    if (this.status === 'REVIEW_IN_PROGRESS') return;
    const listResources = (): ResourceSummary[] => this.#listResources();
    this.#descriptions.set(this.id, {
      status: this.status,
      reason: this.#reason,
      ...this.#times,
      disableRollback: this.account.options.disableRollback,
      parentId: this.#ancestorIds[0],
      rootId: this.#ancestorIds.at(-1),
      parameters: [...(this.shownDeployment?.parameters ?? [])].map(([name, { given, resolved, noEcho }]) =>
        noEcho ? { name, value: NO_ECHO } : { name, value: given, resolved },
      ),
      outputs: this.shownOutputs,
      get resources() {
        return listResources();
      },
    });
  }

  /** Those that exist, and those on their way. The last event may be the Delete of a replaced one. */
  #listResources(): ResourceSummary[] {
    return [...this.#summaries.values()].flatMap((summary) => {
      const resource = this.resources.get(summary.logicalId);
      if (!resource) return summary.status.startsWith('CREATE') ? [summary] : [];
      const { physicalId, status } = resource;
      return [summary.physicalId === physicalId ? summary : { ...summary, physicalId, status, reason: undefined }];
    });
  }

  #finish(deployment: Deployment): string | undefined {
    try {
      deployment.evaluateOutputs();
    } catch (error) {
      return `Outputs: ${messageOf(error)}`;
    }
    return this.#exportInUse(deployment.exports);
  }

  #exportInUse(next: Map<string, string>): string | undefined {
    for (const [name, value] of this.deployment?.exports ?? []) {
      const importer = this.account.importerOf(name);
      if (importer && next.get(name) !== value)
        return `The export ${name} cannot change or go while ${importer.name} imports it`;
    }
    return undefined;
  }

  async #removeAll(isCreateRollback: boolean): Promise<string | undefined> {
    let first: string | undefined;
    await inDependencyOrder(reversed(graphOf(this.resources)), async (logicalId) => {
      const resource = this.resources.get(logicalId);
      const failure = resource && (await remove(this, resource, resource.deletionPolicy, isCreateRollback));
      if (!failure) this.resources.delete(logicalId);
      first ??= failure;
      return !failure;
    });
    return first;
  }

  #result(failure: string | undefined): StackResult {
    return {
      succeeded: !failure,
      status: this.status,
      reason: failure && this.account.mask(failure),
      outputs: this.shownOutputs,
    };
  }
}
