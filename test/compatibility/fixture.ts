// A fixture is all that one scenario left behind: its events, objects, files in S3 and unfinished hand-over.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';

export const FIXTURES = join(import.meta.dirname, 'fixtures');
const PACK_ABOVE_BYTES = 100_000;
const MINUTE_MS = 60_000;

export function writeFixture(release, name, fixture) {
  const [path, text] = [join(FIXTURES, release, `${name}.json`), `${JSON.stringify(fixture, null, 1)}\n`];
  mkdirSync(dirname(path), { recursive: true });
  if (text.length > PACK_ABOVE_BYTES) writeFileSync(`${path}.gz`, gzipSync(text));
  else writeFileSync(path, text);
}

/** Requests are ordered by time, and leases and deadlines run out. So every time moves, as if it was recorded just now. */
export function readFixture(release, name) {
  const path = join(FIXTURES, release, `${name}.json`);
  const text = String(existsSync(path) ? readFileSync(path) : gunzipSync(readFileSync(`${path}.gz`)));
  const { recordedAt } = JSON.parse(text);
  const shiftMs = Math.floor((Date.now() - recordedAt) / 1000) * 1000 - 1000;
  const isTime = (number) => Math.abs(number - recordedAt) < 120 * MINUTE_MS;
  return JSON.parse(text.replace(/(?<=: ?)\d{13}\b/g, (number) => (isTime(number) ? +number + shiftMs : number)));
}

const DECODERS = {
  gzip: (bytes) => (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : undefined),
  base64(bytes) {
    const decoded = Buffer.from(String(bytes), 'base64');
    return decoded.length > 0 && decoded.toString('base64') === String(bytes) ? decoded : undefined;
  },
};
const ENCODERS = { gzip: gzipSync, base64: (bytes) => bytes.toString('base64') };

/** Encoded values are kept as text, so that they can be read, and their UIDs and times replaced. */
export function decoded(value) {
  const bytes = Buffer.from(value);
  for (const [encoding, decode] of Object.entries(DECODERS)) {
    const inner = decode(bytes);
    if (inner) return { [encoding]: decoded(inner) };
  }
  return String(bytes);
}

/** The reverse of `decoded`. */
export function encoded(value) {
  if (typeof value === 'string') return value;
  const [[encoding, inner]] = Object.entries(value);
  return ENCODERS[encoding](Buffer.from(encoded(inner)));
}
