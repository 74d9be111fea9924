import type { ObjectChange } from '../contract/plan.ts';

/** Lambda returns at most 6 MB, and the objects' names and notes need room too. */
const MOST_BYTES = 4_500_000;

/** Keeps a plan small enough to return. The changes with the most to say lose their fields, and keep a count of them. */
export class FieldBudget {
  readonly #sizes = new Map<ObjectChange, number>();
  #total = 0;

  /** It may later change `change` in place. */
  add<T extends ObjectChange | undefined>(change: T): T {
    if (!change) return change;
    const size = Buffer.byteLength(JSON.stringify(change.fields));
    this.#sizes.set(change, size);
    this.#total += size;
    while (this.#total > MOST_BYTES) {
      const [largest, bytes] = [...this.#sizes].reduce((most, entry) => (entry[1] > most[1] ? entry : most));
      Object.assign(largest, { omittedFields: largest.fields.length, fields: [] });
      this.#sizes.delete(largest);
      this.#total -= bytes;
    }
    return change;
  }
}
