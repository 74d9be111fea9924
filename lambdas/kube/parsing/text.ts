import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { Failure } from '../../runtime/errors.ts';

/** A file's text: UTF-8, unless a byte order mark says UTF-16. */
export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    // Replacing bad bytes, as kubectl does, would send the cluster something that nobody wrote.
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Failure(`${source} is not valid UTF-8, nor UTF-16 with a byte order mark. Save it as UTF-8 text`);
  }
}
