// CloudFormation's part in a history: the events that a deployment and its rollback send, with faults mixed in.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { nextSecond, stringified } from '../../support/cloudformation.ts';
import { StackStatus } from './stack-status.ts';

const SERVICE_TIMEOUT_S = 300;
const WITH_ITS_STACK = { nestedStatus: 'DELETE_IN_PROGRESS' };

export class Stack {
  template = {};
  /** Every event and its answer, for the report of a failure. */
  trace = [];
  #ids = {};
  #sent = [];
  #inFlight = [];
  #onWrite = [];
  #unanswered = 0;
  #status;
  #lane;
  #model;
  #namespace;
  #duplicate;

  constructor(lane, model, namespace) {
    [this.#lane, this.#model, this.#namespace] = [lane, model, namespace];
    this.#status = new StackStatus(lane.h.aws.stacks);
    lane.api.hook = async ({ isWrite }) =>
      isWrite ? (await Promise.all(this.#onWrite.map((react) => react()))).find(Boolean) : undefined;
  }

  /** Returns whether the deployment was committed. */
  async deploy(next, deployment) {
    const { change, ending, killAfter, duplicate, replay } = deployment;
    this.#duplicate = duplicate;
    this.#onWrite = [];
    this.#lane.useProxy(false);
    const isDelete = change === 'delete stack';
    this.#status.set(`${this.#status.exists ? (isDelete ? 'DELETE' : 'UPDATE') : 'CREATE'}_IN_PROGRESS`);
    const killWorkers = () => ['manifest', 'helm'].map((worker) => this.#lane.h.lambda.kill(worker));
    if (killAfter) this.#afterWrites(killAfter, () => ({ loseReply: killWorkers }));
    if (replay !== undefined && this.#sent.length > 0)
      this.#inFlight.push(this.#deliver(this.#sent[replay % this.#sent.length], 'late'));

    const before = this.template;
    const changed = this.#takersFirst(before, next);
    const done = [];
    for (const id of changed) {
      done.push(await this.#forward(id, next[id], id === changed.at(-1) ? deployment : {}));
      if (done.at(-1).answer?.Status === 'FAILED') break;
    }
    const last = done.at(-1);
    const hasFailed = last?.answer?.Status === 'FAILED';
    const mustFail = this.#model.mustFail(next) || (ending === 'fail' && changed.length > 0);
    if (last?.answer && !(hasFailed && this.#model.mayRefuse?.(next[last.id], last.answer.Reason)))
      assert.equal(hasFailed, mustFail, `a request ended the wrong way: ${last.answer.Reason ?? 'SUCCESS'}`);

    const commits = !mustFail && !hasFailed && (ending === 'commit' || changed.length === 0);
    if (commits && !isDelete) this.#status.set('UPDATE_COMPLETE_CLEANUP_IN_PROGRESS');
    if (commits) await this.#cleanUp(done, next);
    else await this.#rollBack(done, deployment.undo);
    const rolledBack = this.#status.exists ? 'UPDATE_ROLLBACK_COMPLETE' : 'ROLLBACK_COMPLETE';
    this.#status.set(commits ? `${isDelete ? 'DELETE' : 'UPDATE'}_COMPLETE` : rolledBack);
    this.#status.exists ||= commits;
    await Promise.all([...done.map(({ late }) => late?.()), ...this.#inFlight.splice(0)]);
    return commits;
  }

  /** A move loses nothing when the resource that takes the object starts no later than the one that gives it up. */
  #takersFirst(before, next) {
    const gains = (id) => Object.keys(next[id]).some((name) => !before[id]?.[name]);
    const changed = Object.keys(next).filter((id) => JSON.stringify(next[id]) !== JSON.stringify(before[id]));
    return changed.sort((a, b) => gains(b) - gains(a));
  }

  async #forward(id, things, { ending, cancelAfter }) {
    const properties = this.#properties(id, things, ending === 'fail');
    const old = this.template[id] && { id: this.#ids[id], properties: this.#properties(id, this.template[id]) };
    const sent = old
      ? this.#issue(id, 'Update', old.id, properties, { old: old.properties })
      : this.#issue(id, 'Create', undefined, properties, { nestedStatus: 'CREATE_IN_PROGRESS' });
    const request = { id, old, properties };
    // It sat in Lambda's queue for a while, and comes out when the rollback is over.
    if (ending === 'overtake') {
      await nextSecond();
      return { ...request, late: () => this.#deliver(sent, 'overtaken') };
    }
    if (ending !== 'cancel') return { ...request, answer: await this.#answerTo(sent) };
    const underWay = new Promise((resolve) => this.#afterWrites(cancelAfter + 1, () => resolve() ?? { delayMs: 150 }));
    const answering = this.#deliver(sent, 'cancelled');
    this.#inFlight.push(answering);
    await Promise.race([underWay, answering]);
    return request;
  }

  async #cleanUp(done, next) {
    for (const { id, old, answer } of done) {
      this.#ids[id] = answer.PhysicalResourceId;
      if (old && old.id !== answer.PhysicalResourceId) await this.#must(id, 'Delete', old.id, old.properties);
    }
    for (const id of Object.keys(this.template).filter((known) => !next[known])) {
      await this.#must(id, 'Delete', this.#ids[id], this.#properties(id, this.template[id]), WITH_ITS_STACK);
    }
    this.template = next;
  }

  async #rollBack(done, undo) {
    this.#status.set(this.#status.exists ? 'UPDATE_ROLLBACK_IN_PROGRESS' : 'ROLLBACK_IN_PROGRESS');
    const leftOver = [];
    for (const { id, old, properties, answer } of done.toReversed()) {
      const newId = answer?.PhysicalResourceId ?? old?.id ?? `stack-${id}-${randomUUID().slice(0, 8).toUpperCase()}`;
      const isReplaced = newId !== old?.id;
      if (old && (!isReplaced || undo !== 'delete only')) {
        const named = undo === 'reverse with the new id' ? newId : old.id;
        const reverse = await this.#must(id, 'Update', named, old.properties, { old: properties });
        assert.equal(reverse.PhysicalResourceId, old.id, 'a rollback changed the physical id');
      }
      if (isReplaced) leftOver.push([id, 'Delete', newId, properties, old ? {} : WITH_ITS_STACK]);
    }
    if (this.#status.exists) this.#status.set('UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS');
    for (const request of leftOver) await this.#must(...request);
  }

  #properties(id, things, isFailing = false) {
    const place = { ...this.#lane.api.access, Namespace: this.#namespace, StateNamespace: this.#namespace };
    return stringified({
      ...this.#model.properties(id, things, isFailing),
      ...place,
      ServiceTimeout: SERVICE_TIMEOUT_S,
    });
  }

  #issue(LogicalResourceId, RequestType, PhysicalResourceId, ResourceProperties, { old, nestedStatus } = {}) {
    const identity = {
      StackId: this.#status.stackOf(LogicalResourceId, nestedStatus),
      ResourceType: this.#model.typeOf(LogicalResourceId),
      RequestId: randomUUID(),
      LogicalResourceId,
    };
    const sent = {
      event: { ...identity, RequestType, PhysicalResourceId, ResourceProperties, OldResourceProperties: old },
      requestedAt: new Date(),
    };
    this.#sent.push(sent);
    return sent;
  }

  async #must(...request) {
    const answer = await this.#answerTo(this.#issue(...request));
    assert.equal(answer.Status, 'SUCCESS', answer.Reason);
    return answer;
  }

  /** Of two copies of an event, CloudFormation acts on the first answer. */
  async #answerTo(sent) {
    await this.#model.outsider?.beforeEvent(sent.event, {
      isAlone: this.#unanswered === 0,
      comesTwice: this.#duplicate === 'at once',
      // An event may end before that write, and the next one is no longer the event that the outsider has judged.
      holdWrite: (count, act) => this.#afterWrites(count, () => (sent.isAnswered ? undefined : act())),
      note: (line) => this.trace.push(`! ${line}`),
    });
    const [isHooked, proxied] = [this.#onWrite.length > 0, this.#lane.api.requests.length];
    const copies = [
      this.#deliver(sent, 'sent'),
      ...(this.#duplicate === 'at once' ? [this.#deliver(sent, 'duplicate')] : []),
    ];
    this.#inFlight.push(...copies);
    const answer = await Promise.race(copies);
    sent.isAnswered = true;
    if (isHooked && sent.event.RequestType !== 'Delete')
      assert.ok(this.#lane.api.requests.length > proxied, 'the worker went round the proxy, so no fault was played');
    if (this.#duplicate === 'after the answer') this.#inFlight.push(this.#deliver(sent, 'duplicate'));
    return answer;
  }

  async #deliver({ event, requestedAt }, how) {
    const label = `${how} ${event.RequestType} ${event.LogicalResourceId} ${event.RequestId.slice(0, 4)}`;
    this.trace.push(`> ${label} ${event.PhysicalResourceId ?? ''}`);
    this.#unanswered++;
    const answer = await this.#lane.h.send(event, { requestedAt });
    this.#unanswered--;
    const outcome = `${answer.Status} after ${(answer.ms / 1000).toFixed(1)} s`;
    this.trace.push(`< ${label} ${outcome} ${answer.PhysicalResourceId} ${answer.Reason?.slice(0, 300) ?? ''}`);
    assert.ok(answer.ms < SERVICE_TIMEOUT_S * 1000, `${label} was answered too late`);
    return answer;
  }

  #afterWrites(count, react) {
    let writes = 0;
    this.#lane.useProxy(true);
    this.#onWrite.push(() => (++writes === count ? react() : undefined));
  }
}
