import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, orElse, StepPaused } from './errors.ts';

const LONG_WAIT_MS = 10_000;
const LONGEST_SILENCE_MS = 60_000;

/** What a probe returns while it is still waiting. */
export class NotYet {
  /** Such as `Deployment/shop/web is not ready`. */
  readonly subject: string;
  /** Called at the deadline, and now and then in a long wait. Its text follows `<subject> after 10m`, so it starts with its own punctuation. */
  readonly explain: () => Promise<string> | string;

  constructor(subject: string, explain: () => Promise<string> | string = () => '') {
    this.subject = subject;
    this.explain = explain;
  }
}

/** Times are epoch milliseconds. */
export interface ClockTimes {
  /** When the operation began. */
  startedAt: number;
  /** When the operation gives up. */
  deadline: number;
  /** When this step starts nothing new. */
  pauseAt: number;
  /** When whatever is still under way is cut off, so that the step can return. */
  cutOffAt: number;
}

export class Clock {
  readonly times: ClockTimes;
  /** Whether a wait got an answer in this step, which ends a run of transient failures. */
  madeProgress = false;

  readonly #onLongWait: ((message: string) => void) | undefined;
  #nextReportAt: number;

  constructor(times: ClockTimes, onLongWait?: (message: string) => void) {
    this.times = times;
    this.#onLongWait = onLongWait;
    this.#nextReportAt = times.startedAt + LONG_WAIT_MS;
  }

  /** Says what a long operation waits for, less and less often. Not near the step's end, since explaining takes calls. */
  async reportWait({ subject, explain }: NotYet): Promise<void> {
    const now = Date.now();
    if (!this.#onLongWait || now < this.#nextReportAt || this.remainingMs < LONG_WAIT_MS / 2) return;
    this.#nextReportAt = now + Math.min(2 * (now - this.times.startedAt), LONGEST_SILENCE_MS);
    this.#onLongWait(subject + (await (async () => explain())().catch(orElse(''))));
  }

  /** The time that one network call may take: `wantedMs`, or what is left of the step. */
  budget(wantedMs: number): number {
    return Math.max(1, Math.min(wantedMs, this.times.cutOffAt - Date.now()));
  }

  /** A clock for side work, which fails rather than take more than `ms`. */
  within(ms: number): Clock {
    const startedAt = Date.now();
    const deadline = startedAt + Math.min(ms, this.remainingMs / 2);
    return new Clock({ startedAt, deadline, pauseAt: Infinity, cutOffAt: deadline });
  }

  /** Milliseconds until this step should start nothing new. */
  get remainingMs(): number {
    return Math.min(this.times.pauseAt, this.times.deadline) - Date.now();
  }

  get isPastDeadline(): boolean {
    return Date.now() >= this.times.deadline;
  }

  /** The operation's whole allowance, such as `10m`. */
  get allowance(): string {
    return formatDuration(this.times.deadline - this.times.startedAt);
  }

  /** Call between pieces of long work. `doing` is such as `applying 900 objects`. */
  pauseIfDue(doing: string): void {
    if (this.isPastDeadline) throw new Failure(`Still ${doing} after ${this.allowance}. Raise TimeoutMinutes`);
    if (this.remainingMs <= 0) throw new StepPaused(doing);
  }

  /** Polls until the probe gives a value. Pauses the step when its time is up, and fails at the deadline. */
  async until<T>(probe: () => Promise<T | NotYet>): Promise<T> {
    for (let round = 0; ; round++) {
      const result = await probe();
      if (!(result instanceof NotYet)) return result;
      this.madeProgress = true;
      if (this.isPastDeadline) throw new Failure(`${result.subject} after ${this.allowance}${await result.explain()}`);
      if (this.remainingMs <= 0) throw new StepPaused(result.subject);
      await this.reportWait(result);
      await sleep(Math.max(0, Math.min(pollInterval(round, Date.now() - this.times.startedAt), this.remainingMs + 1)));
    }
  }
}

/** Quick at first, once a second for the first minutes, then slower to spare the server. */
export function pollInterval(round: number, elapsedMs: number): number {
  return Math.min(25 * 1.6 ** round, Math.max(1000, elapsedMs / 120), 10_000);
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  return `${Math.floor(seconds / 60)}m${seconds % 60 ? `${seconds % 60}s` : ''}`;
}
