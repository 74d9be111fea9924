// CloudFormation's part in a history: the states and events of a deployment, its rollback and its retry.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { stringified } from '../../support/cloudformation.ts';
import { Courier, SERVICE_TIMEOUT_S } from './courier.ts';
import { Oracle } from './oracle.ts';
import { StackStatus } from './stack-status.ts';

/** Endings in which CloudFormation does not wait for the answer. */
const CUT_SHORT = ['cancel', 'overtake'];

export class Stack {
  /** The last template that was committed. */
  template = {};
  /** The template of a deployment that failed with rollback off, until a retry commits. */
  stoppedAt;
  /** As CloudFormation knows them, by logical id: `{id, physicalId, properties, things, failed}`. */
  #resources = {};
  /** What the next clean-up deletes besides: the other side of each replacement. */
  #replaced = [];
  /** Resources whose objects may differ from the template. Each deployment updates them, as AWS advises. */
  #unsettled = new Set();
  #touches = 0;
  #status;
  #courier;
  #oracle;
  #lane;
  #model;
  #namespace;

  constructor(lane, model, namespace) {
    [this.#lane, this.#model, this.#namespace] = [lane, model, namespace];
    this.#status = new StackStatus(lane.h);
    this.#courier = new Courier(lane, model.outsider);
    this.#oracle = model.observe && lane.plans ? new Oracle(lane, model) : undefined;
  }

  get trace() {
    return this.#courier.trace;
  }

  /** Whether the cluster must now hold the template, and nothing else. */
  get isSettled() {
    return !this.stoppedAt && this.#unsettled.size === 0;
  }

  /** Resolves to the outcome, whose `ended` is `committed`, `rolled back`, `skipped` or `stopped`. */
  async deploy(next, deployment) {
    const isDelete = deployment.change === 'delete stack';
    const [wasSettled, isRollbackOff] = [this.isSettled, deployment.rollback === 'off' || Boolean(this.stoppedAt)];
    if (isDelete && !this.#status.exists) return { ended: 'committed', wasSettled, isSettled: true };
    // With rollback off, CloudFormation lets what is running end.
    const ending = isRollbackOff && CUT_SHORT.includes(deployment.ending) ? 'roll back' : deployment.ending;
    const requests = this.#requestsFor(next, { ...deployment, ending });
    this.#status.prepare();
    // The command itself warns that a stack which has stopped halfway may not match its template.
    const plan = wasSettled ? await this.#plan(next, requests, deployment) : undefined;
    if (isDelete) this.#status.set('DELETE_IN_PROGRESS');
    else this.#status.begin({ isRollbackOff });
    this.#courier.begin(deployment);

    const done = await this.#advance(requests, deployment);
    for (const { made, answer } of done) if (answer) plan?.checkAnswer(made.id, answer);
    // A follower ends when its stack fails, and only an Update starts another.
    const isUnfollowed = Boolean(this.stoppedAt) && !isDelete && !done.some(({ old }) => old);
    const isFollowerDead = (await this.#killFollower(deployment.follower)) || isUnfollowed;
    const commits = done.every(({ answer }) => answer?.Status === 'SUCCESS') && (ending === 'commit' || !done.length);

    const giveUp = () => (isRollbackOff ? this.#stop(done, next) : this.#rollBack(done, deployment));
    const outcome = await (commits ? this.#commit(done, next, deployment) : giveUp());
    if (isFollowerDead) this.#unsettle(Object.keys(this.#resources));
    if (commits && this.isSettled) {
      await plan?.checkOutcome();
      if (!isDelete && !this.#model.contradictsItself?.(next))
        await this.#oracle?.checkAtRest(
          { id: this.#status.root.id, resources: this.#resources },
          done.map(({ made }) => made.id),
        );
    }
    return { ...outcome, isFollowerDead, wasSettled, isSettled: this.isSettled };
  }

  async #plan(next, requests, { retains }) {
    const resources = this.#resources;
    const sent = (id) => requests.find((request) => request.id === id) ?? resources[id];
    const wanted = Object.fromEntries(Object.keys(next).map((id) => [id, sent(id).properties]));
    const retained = retains ? Object.keys(resources) : [];
    const plan = await this.#oracle?.plan({ id: this.#status.root.id, resources, retained }, wanted);
    if (plan) this.trace.push(`? ${plan.summary}`);
    return plan;
  }

  /** Lets a follower go, after a history has failed. */
  async abandon() {
    this.#status.root?.set('DELETE_COMPLETE');
    await this.#status.root?.idle().catch(() => {});
  }

  /** The last request is the one that `ending` speaks of. */
  #requestsFor(next, { order, ending: last, failure = 'refusal' }) {
    return this.#changedIn(next, order).map((id, at, all) => {
      const ending = at === all.length - 1 ? last : 'commit';
      const properties = this.#properties(id, next[id], ending === 'fail' ? failure : undefined);
      return { id, things: next[id], properties, ending };
    });
  }

  /** Creates and updates, until one fails. */
  async #advance(requests, deployment) {
    const done = [];
    for (const request of requests) {
      const { things, ending } = request;
      done.push(await this.#forward(request, deployment));
      const { answer } = done.at(-1);
      const hasFailed = answer?.Status === 'FAILED';
      const mustFail = ending === 'fail' || this.#model.mustFail(things);
      if (answer && !(hasFailed && this.#model.mayRefuse?.(things, answer.Reason)))
        assert.equal(hasFailed, mustFail, `a request ended the wrong way: ${answer.Reason ?? 'SUCCESS'}`);
      if (hasFailed) break;
    }
    return done;
  }

  /** `DependsOn` may put either side of a move first. A provider that may not follow the stack needs the taker first. */
  #changedIn(next, order) {
    const gains = (id) => Object.keys(next[id]).some((name) => !this.#resources[id]?.things[name]);
    const isChanged = (id) => this.#resources[id]?.failed || !isDeepStrictEqual(next[id], this.#resources[id]?.things);
    const direction = order === 'giver first' && this.#lane.mayDescribeStacks ? -1 : 1;
    const changed = Object.keys(next).filter((id) => isChanged(id) || this.#unsettled.has(id));
    return changed.sort((a, b) => direction * (gains(b) - gains(a)));
  }

  async #forward({ id, things, properties, ending }, { cancelAfter, retry }) {
    let old = this.#resources[id];
    // AWS does not say when a retry deletes what failed to create, nor which old properties it gives to an Update.
    if (old?.failed === 'Create') {
      if (retry === 'from the last success') await this.#delete(old);
      else this.#replaced.push(old);
      old = undefined;
      delete this.#resources[id];
    }
    const oldProperties = (retry === 'from the failure' && old?.failedWith) || old?.properties;
    const event = old
      ? this.#event(id, 'Update', old.physicalId, properties, { oldProperties })
      : this.#event(id, 'Create', undefined, properties, { nestedStatus: 'CREATE_IN_PROGRESS' });

    if (ending === 'overtake') await this.#courier.delay(event);
    if (ending === 'cancel') await this.#courier.sendAndCancel(event, cancelAfter);
    const answer = CUT_SHORT.includes(ending) ? undefined : await this.#courier.send(event);
    const madeUpId = `stack-${id}-${randomUUID().slice(0, 8).toUpperCase()}`;
    const physicalId = answer?.PhysicalResourceId ?? old?.physicalId ?? madeUpId;
    return { old, answer, made: { id, physicalId, properties, things } };
  }

  /** Resolves to whether it is dead for good. Lambda tries once more, so one kill is survived. */
  async #killFollower(how) {
    if (!how || !this.#courier.isQuiet || (how === 'dies once' && this.stoppedAt)) return false;
    const kills = how === 'dies once' ? this.#lane.h.lambda.kill('gateway') : await this.#status.root.killFollower();
    if (kills > 0) this.trace.push(`! the follower ${how}`);
    return kills > 0 && how === 'dies';
  }

  #record(done) {
    for (const { old, made, answer } of done) {
      const hasFailed = answer.Status === 'FAILED';
      const isReplaced = old && old.physicalId !== made.physicalId;
      if (isReplaced) this.#replaced.push(hasFailed ? made : old);
      if (!hasFailed) this.#resources[made.id] = made;
      else if (!old) this.#resources[made.id] = { ...made, failed: 'Create' };
      else this.#resources[made.id] = { ...old, failed: 'Update', failedWith: !isReplaced && made.properties };
    }
  }

  async #commit(done, next, { change, prunesFirst, retains }) {
    const isUpdate = this.#status.exists && change !== 'delete stack';
    this.#record(done);
    if (isUpdate) this.#status.set('UPDATE_COMPLETE_CLEANUP_IN_PROGRESS');
    if (isUpdate && prunesFirst) await this.#status.root.idle();
    const isAlone = !isUpdate || prunesFirst;

    const leaving = Object.values(this.#resources).filter(({ id }) => !next[id]);
    for (const resource of this.#replaced.splice(0)) {
      if (resource.physicalId !== this.#resources[resource.id]?.physicalId) await this.#delete(resource, { isAlone });
    }
    for (const resource of leaving) {
      if (!retains) await this.#delete(resource, { isAlone, nestedStatus: 'DELETE_IN_PROGRESS' });
      delete this.#resources[resource.id];
    }
    await this.#end(isUpdate ? 'UPDATE_COMPLETE' : `${this.#status.exists ? 'DELETE' : 'CREATE'}_COMPLETE`);
    [this.template, this.stoppedAt, this.#status.exists] = [next, undefined, true];
    this.#unsettled.clear();
    return { ended: 'committed', retained: retains ? leaving : [] };
  }

  async #stop(done, next) {
    this.#record(done);
    // A revert would send these no request, and its clean-up gives nothing back.
    for (const { made } of done) this.#unsettle(this.#overwrittenBy(made));
    this.#status.set(this.#status.exists ? 'UPDATE_FAILED' : 'CREATE_FAILED');
    await this.#courier.drain();
    await this.#status.root.noticed();
    [this.stoppedAt, this.#status.exists] = [next, true];
    return { ended: 'stopped' };
  }

  async #rollBack(done, { undo, undoOrder, rollback, sources }) {
    const { exists } = this.#status;
    const logged = this.#lane.h.lambda.logs.length;
    const restoreSources = this.#model.disturb?.(sources);
    this.#status.set(exists ? 'UPDATE_ROLLBACK_IN_PROGRESS' : 'ROLLBACK_IN_PROGRESS');
    const isInPlace = ({ old, made }) => old?.physicalId === made.physicalId;
    const skipped = rollback === 'skipped' && done.findLast((request) => request.answer && isInPlace(request));

    // A rollback follows the old template's `DependsOn`, which may be the same as the new one's.
    const ordered = undoOrder === 'the same' && this.#lane.mayDescribeStacks ? done : done.toReversed();
    for (const request of ordered) {
      if (request === skipped) await this.#skip(request.old);
      else if (request.old && (isInPlace(request) || undo !== 'delete only')) await this.#reverse(request, undo);
    }
    if (exists) this.#status.set('UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS');
    for (const { old, made, answer } of ordered.filter((request) => !isInPlace(request))) {
      await this.#delete(made, { nestedStatus: old ? undefined : 'DELETE_IN_PROGRESS' });
      // Such a Delete cannot be told from a clean-up, which gives nothing back.
      if (!this.#lane.mayDescribeStacks && answer?.Status !== 'FAILED') this.#unsettle(this.#overwrittenBy(made));
    }
    await this.#end(exists ? 'UPDATE_ROLLBACK_COMPLETE' : 'ROLLBACK_COMPLETE');
    restoreSources?.();

    const reported = this.#status.root.notUndone(logged);
    if (reported.length > 0) this.#unsettle(Object.keys(this.#resources));
    return { ended: skipped ? 'skipped' : 'rolled back', reported };
  }

  async #reverse({ old, made }, undo) {
    const named = undo === 'reverse with the new id' ? made.physicalId : old.physicalId;
    const event = this.#event(old.id, 'Update', named, old.properties, { oldProperties: made.properties });
    const { PhysicalResourceId } = await this.#must(event);
    assert.equal(PhysicalResourceId, old.physicalId, 'a rollback changed the physical id');
  }

  /** The reverse Update never reached us, and someone continues the rollback without this resource. */
  async #skip({ id }) {
    this.trace.push(`! the rollback skips ${id}`);
    this.#status.set('UPDATE_ROLLBACK_FAILED');
    await this.#status.root.noticed();
    this.#status.set('UPDATE_ROLLBACK_IN_PROGRESS');
    this.#unsettle(Object.keys(this.#resources));
  }

  #overwrittenBy({ id: writer, things }) {
    const differs = ([name, value]) => name in things && things[name] !== value;
    return Object.keys(this.template).filter((id) => id !== writer && Object.entries(this.template[id]).some(differs));
  }

  #unsettle(ids) {
    for (const id of ids) this.#unsettled.add(id);
  }

  async #end(status) {
    this.#status.set(status);
    await this.#courier.drain();
    await this.#status.root.idle();
  }

  #properties(id, things, failure) {
    return stringified({
      ...this.#model.properties(id, things, failure),
      ...this.#lane.api.access,
      Namespace: this.#namespace,
      StateNamespace: this.#namespace,
      ServiceTimeout: SERVICE_TIMEOUT_S,
      TimeoutMinutes: this.#unsettled.has(id) ? 10 + ++this.#touches : undefined,
    });
  }

  #event(id, RequestType, PhysicalResourceId, ResourceProperties, { oldProperties, nestedStatus }) {
    const identity = { StackId: this.#status.stackOf(id, nestedStatus), ResourceType: this.#model.typeOf(id) };
    const properties = { ResourceProperties, OldResourceProperties: oldProperties };
    return { ...identity, LogicalResourceId: id, RequestType, PhysicalResourceId, ...properties };
  }

  #delete({ id, physicalId, properties }, options = {}) {
    return this.#must(this.#event(id, 'Delete', physicalId, properties, options), options);
  }

  async #must(event, options) {
    const answer = await this.#courier.send(event, options);
    assert.equal(answer.Status, 'SUCCESS', answer.Reason);
    return answer;
  }
}
