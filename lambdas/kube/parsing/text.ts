import { Failure } from '../../runtime/errors.ts';

/** A file's text, whichever way an editor or a shell saved it: UTF-8 or UTF-16, with or without a byte order mark. */
export function decodeText(bytes: Uint8Array, source: string): string {
  const encoding = encodingOf(bytes);
  if (encoding === 'utf-32') throw new Failure(`${source} is UTF-32 or binary data. Save it as UTF-8 text`);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    // Replacing the bad bytes, as kubectl does, would send the cluster something that nobody wrote.
    const lossy = new TextDecoder(encoding).decode(bytes);
    const line = lossy.slice(0, Math.max(0, lossy.indexOf('\uFFFD'))).split('\n').length;
    throw new Failure(`${source} is not valid ${encoding.toUpperCase()} at line ${line}. Save it as UTF-8 text`);
  }
}

/** With no mark, the zero bytes of a first ASCII character tell. */
function encodingOf([first, second, third, fourth]: Uint8Array): string {
  if ((first === 0 && second === 0) || (third === 0 && fourth === 0)) return 'utf-32';
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return 'utf-8';
}
