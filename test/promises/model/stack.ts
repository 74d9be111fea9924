// CloudFormation's part in a history: the events that a deployment and its rollback send, with faults mixed in.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { newStackId, nextSecond, stringified } from '../../support/cloudformation.ts';

const SERVICE_TIMEOUT_S = 300;

export class Stack {
  template = {};
  /** Every event and its answer, for the report of a failure. */
  trace = [];
  #ids = {};
  #sent = [];
  #inFlight = [];
  #onWrite = [];
  #stackId = newStackId();
  #lane;
  #subject;
  #namespace;
  #duplicate;

  constructor(lane, subject, namespace) {
    [this.#lane, this.#subject, this.#namespace] = [lane, subject, namespace];
    lane.api.hook = ({ isWrite }) => (isWrite ? this.#onWrite.map((react) => react()).find(Boolean) : undefined);
  }

  /** Returns whether the deployment was committed. */
  async deploy(next, deployment) {
    const { ending, killAfter, duplicate, replay } = deployment;
    this.#duplicate = duplicate;
    this.#onWrite = [];
    if (killAfter)
      this.#afterWrites(killAfter, () => ({ loseReply: () => this.#lane.h.lambda.kill(this.#subject.worker) }));
    if (replay !== undefined && this.#sent.length > 0)
      this.#inFlight.push(this.#deliver(this.#sent[replay % this.#sent.length], 'late'));

    const before = this.template;
    const changed = this.#takersFirst(before, next);
    const done = [];
    for (const id of changed) {
      done.push(await this.#forward(id, next[id], id === changed.at(-1) ? deployment : {}));
      if (done.at(-1).answer?.Status === 'FAILED') break;
    }
    const mustFail =
      Object.values(next).some((things) => 'foreign' in things) || (ending === 'fail' && changed.length > 0);
    const answers = done.flatMap(({ answer }) => answer ?? []);
    if (answers.length === done.length)
      assert.equal(
        answers.some(({ Status }) => Status === 'FAILED'),
        mustFail,
        'a request ended the wrong way',
      );

    const commits = !mustFail && (ending === 'commit' || changed.length === 0);
    if (commits) await this.#cleanUp(done, next);
    else await this.#rollBack(done, deployment.undo);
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
    const properties = this.#properties(things, ending === 'fail');
    const old = this.template[id] && { id: this.#ids[id], properties: this.#properties(this.template[id]) };
    const sent = this.#issue(id, old ? 'Update' : 'Create', old?.id, properties, old?.properties);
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
      await this.#must(id, 'Delete', this.#ids[id], this.#properties(this.template[id]));
    }
    this.template = next;
  }

  async #rollBack(done, undo) {
    const leftOver = [];
    for (const { id, old, properties, answer } of done.toReversed()) {
      const newId = answer?.PhysicalResourceId ?? old?.id ?? `stack-${id}-${randomUUID().slice(0, 8).toUpperCase()}`;
      const isReplaced = newId !== old?.id;
      if (old && (!isReplaced || undo !== 'delete only')) {
        const named = undo === 'reverse with the new id' ? newId : old.id;
        const reverse = await this.#must(id, 'Update', named, old.properties, properties);
        assert.equal(reverse.PhysicalResourceId, old.id, 'a rollback changed the physical id');
      }
      if (isReplaced) leftOver.push([id, 'Delete', newId, properties]);
    }
    for (const request of leftOver) await this.#must(...request);
  }

  #properties(things, isFailing = false) {
    const place = { ...this.#lane.api.access, Namespace: this.#namespace, StateNamespace: this.#namespace };
    return stringified({ ...this.#subject.properties(things, isFailing), ...place, ServiceTimeout: SERVICE_TIMEOUT_S });
  }

  #issue(LogicalResourceId, RequestType, PhysicalResourceId, ResourceProperties, OldResourceProperties) {
    const identity = {
      StackId: this.#stackId,
      ResourceType: this.#subject.type,
      RequestId: randomUUID(),
      LogicalResourceId,
    };
    const sent = {
      event: { ...identity, RequestType, PhysicalResourceId, ResourceProperties, OldResourceProperties },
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
    const copies = [
      this.#deliver(sent, 'sent'),
      ...(this.#duplicate === 'at once' ? [this.#deliver(sent, 'duplicate')] : []),
    ];
    this.#inFlight.push(...copies);
    const answer = await Promise.race(copies);
    if (this.#duplicate === 'after the answer') this.#inFlight.push(this.#deliver(sent, 'duplicate'));
    return answer;
  }

  async #deliver({ event, requestedAt }, how) {
    const label = `${how} ${event.RequestType} ${event.LogicalResourceId} ${event.RequestId.slice(0, 4)}`;
    this.trace.push(`> ${label} ${event.PhysicalResourceId ?? ''}`);
    const answer = await this.#lane.h.send(event, { requestedAt });
    this.trace.push(`< ${label} ${answer.Status} ${answer.PhysicalResourceId} ${answer.Reason?.slice(0, 300) ?? ''}`);
    assert.ok(answer.ms < SERVICE_TIMEOUT_S * 1000, `${label} was answered too late`);
    return answer;
  }

  #afterWrites(count, react) {
    let writes = 0;
    this.#onWrite.push(() => (++writes === count ? react() : undefined));
  }
}
