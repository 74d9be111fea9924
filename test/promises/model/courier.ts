// Carries a history's events to the provider, with faults mixed in.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { nextSecond } from '../../support/cloudformation.ts';

export const SERVICE_TIMEOUT_S = 300;

export class Courier {
  /** Every event and its answer, for the report of a failure. */
  trace = [];
  #sent = [];
  #inFlight = [];
  #overtaken = [];
  #onWrite = [];
  #reacting;
  #unanswered = 0;
  #duplicate;
  #lane;
  #outsider;

  constructor(lane, outsider) {
    [this.#lane, this.#outsider] = [lane, outsider];
    // While one write is held, no other passes it.
    const react = async () => (await Promise.all(this.#onWrite.map((reaction) => reaction()))).find(Boolean);
    lane.api.hook = ({ isWrite }) => {
      if (!isWrite) return undefined;
      this.#reacting = Promise.resolve(this.#reacting).then(react);
      return this.#reacting;
    };
  }

  get isQuiet() {
    return this.#unanswered === 0;
  }

  /** Sets up the faults of one deployment. */
  begin({ killAfter, duplicate, replay }) {
    this.#duplicate = duplicate;
    this.#onWrite = [];
    this.#lane.useProxy(false);
    const killWorkers = () => ['manifest', 'helm'].map((worker) => this.#lane.h.lambda.kill(worker));
    if (killAfter) this.#afterWrites(killAfter, () => ({ loseReply: killWorkers }));
    if (replay !== undefined && this.#sent.length > 0) this.#deliver(this.#sent[replay % this.#sent.length], 'late');
  }

  /** Of two copies of an event, CloudFormation acts on the first answer. `isAlone` is false beside a prune. */
  async send(event, { isAlone = true } = {}) {
    const sent = this.#issue(event);
    await this.#outsider?.beforeEvent(sent.event, {
      isAlone: isAlone && this.isQuiet,
      comesTwice: this.#duplicate === 'at once',
      // An event may end before that write, and the next one is no longer the event that the outsider has judged.
      holdWrite: (count, act) => this.#afterWrites(count, () => (sent.isAnswered ? undefined : act())),
      note: (line) => this.trace.push(`! ${line}`),
    });
    const [isHooked, proxied] = [this.#onWrite.length > 0, this.#lane.api.requests.length];
    const copies = this.#duplicate === 'at once' ? ['sent', 'duplicate'] : ['sent'];
    const answer = await Promise.race(copies.map((how) => this.#deliver(sent, how)));
    sent.isAnswered = true;
    if (isHooked && event.RequestType !== 'Delete')
      assert.ok(this.#lane.api.requests.length > proxied, 'the worker went round the proxy, so no fault was played');
    if (this.#duplicate === 'after the answer') this.#deliver(sent, 'duplicate');
    return answer;
  }

  /** Resolves when the request has made that many writes, and leaves it running. */
  async sendAndCancel(event, writes) {
    const underWay = new Promise((resolve) => this.#afterWrites(writes + 1, () => resolve() ?? { delayMs: 150 }));
    await Promise.race([underWay, this.#deliver(this.#issue(event), 'cancelled')]);
  }

  /** It sits in Lambda's queue, and comes out when the deployment is over. */
  async delay(event) {
    this.#overtaken.push(this.#issue(event));
    await nextSecond();
  }

  /** Resolves when every event has its answer. */
  async drain() {
    for (const sent of this.#overtaken.splice(0)) this.#deliver(sent, 'overtaken');
    await Promise.all(this.#inFlight.splice(0));
  }

  #issue(event) {
    const sent = { event: { ...event, RequestId: randomUUID() }, requestedAt: new Date() };
    this.#sent.push(sent);
    return sent;
  }

  #deliver({ event, requestedAt }, how) {
    const label = `${how} ${event.RequestType} ${event.LogicalResourceId} ${event.RequestId.slice(0, 4)}`;
    this.trace.push(`> ${label} ${event.PhysicalResourceId ?? ''}`);
    this.#unanswered++;
    const answering = this.#lane.h.send(event, { requestedAt }).then((answer) => {
      this.#unanswered--;
      const outcome = `${answer.Status} after ${(answer.ms / 1000).toFixed(1)} s`;
      this.trace.push(`< ${label} ${outcome} ${answer.PhysicalResourceId} ${answer.Reason?.slice(0, 300) ?? ''}`);
      assert.ok(answer.ms < SERVICE_TIMEOUT_S * 1000, `${label} was answered too late`);
      return answer;
    });
    // `drain` reports it.
    answering.catch(() => {});
    this.#inFlight.push(answering);
    return answering;
  }

  #afterWrites(count, react) {
    let writes = 0;
    this.#lane.useProxy(true);
    this.#onWrite.push(() => (++writes === count ? react() : undefined));
  }
}
