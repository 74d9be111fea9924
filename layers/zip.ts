import { zipSync } from 'fflate';

const UNIX = 3;
const REGULAR_FILE = 0o100000;

export interface ZipEntry {
  path: string;
  content: Uint8Array;
  isExecutable?: boolean;
}

/** The same bytes on every machine and at any time. */
export function reproducibleZip(entries: ZipEntry[]): Uint8Array {
  // A zip holds local time, so a local date is the one that does not depend on the time zone.
  const mtime = new Date(2000, 0, 1);
  const files = entries.map(({ path, content, isExecutable }) => {
    const attrs = (REGULAR_FILE | (isExecutable ? 0o755 : 0o644)) << 16;
    return [path, [content, { os: UNIX, attrs, mtime }]];
  });
  return zipSync(Object.fromEntries(files));
}
