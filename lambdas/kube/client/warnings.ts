// What the API server warns of when it accepts a write, such as a PodSecurity violation or a deprecated version.
import type { Log } from '../../runtime/log.ts';

const MOST_WARNINGS = 50;
/** Node joins repeated headers with commas. */
const HEADER = /299 \S+ "((?:[^"\\]|\\.)*)"/g;

export class Warnings {
  readonly #log: Log;
  readonly #told = new Set<string>();
  readonly #texts = new Set<string>();

  constructor(log: Log) {
    this.#log = log;
  }

  /** Each once, since a dry run and the write itself get the same. */
  fromHeader(subject: string, header = ''): void {
    for (const [, quoted = ''] of Buffer.from(header, 'latin1').toString().matchAll(HEADER)) {
      const text = quoted.replace(/\\(.)/g, '$1');
      this.#texts.add(text);
      this.tell(subject, text);
    }
  }

  /** Whether a call of ours got this warning, and so has told it with its object's name. */
  has(text: string): boolean {
    return this.#texts.has(text);
  }

  tell(subject: string, text: string): void {
    const message = `${subject}: ${text}`;
    if (this.#told.has(message) || this.#told.size >= MOST_WARNINGS) return;
    this.#told.add(message);
    this.#log.warn(message);
  }
}
