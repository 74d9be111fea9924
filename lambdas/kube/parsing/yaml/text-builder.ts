const PIECES_PER_CHUNK = 4096;

/** Joins as it goes, since millions of short pieces would take fifty times the memory of their text. */
export class TextBuilder {
  #done = '';
  #pieces: string[] = [];

  add(piece: string): void {
    if (!piece || this.#pieces.push(piece) < PIECES_PER_CHUNK) return;
    this.#done = this.text;
    this.#pieces = [];
  }

  get text(): string {
    return this.#done + this.#pieces.join('');
  }
}
