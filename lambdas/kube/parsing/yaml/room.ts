import { LIMITS, MIB } from '../../../contract/limits.ts';
import { YamlError } from './cursor.ts';

/** What is left of the limits on size, across the documents of a stream. */
export class Room {
  #bytes: number;
  readonly #mostValues: number;
  #values: number;

  constructor(textBytes: number, mostValues: number) {
    this.#mostValues = mostValues;
    this.#values = mostValues;
    this.#bytes = LIMITS.manifestBytes - textBytes;
  }

  takeForAlias(bytes: number, line: number): void {
    this.#bytes -= bytes;
    if (this.#bytes < 0) {
      throw new YamlError(`its aliases expand past the size limit of ${LIMITS.manifestBytes / MIB} MiB`, line);
    }
  }

  takeValues(count: number, line: number): void {
    this.#values -= count;
    if (this.#values < 0) {
      const limit = this.#mostValues % 1_000_000 ? this.#mostValues : `${this.#mostValues / 1_000_000} million`;
      throw new YamlError(`the text has more than the limit of ${limit} values. Split it up`, line);
    }
  }

  returnValues(count: number): void {
    this.#values += count;
  }
}
