// The `tar` package needs Node 22, and writes modes and owners that differ between machines.
const BLOCK = 512;

/** A tar archive whose bytes depend on the paths and contents alone. */
export function tarOf(files: [path: string, content: Uint8Array][]): Buffer {
  const entries = files.flatMap(([path, content]) => {
    const file = entry(path, '0', content);
    return /^[ -~]{1,99}$/.test(path) ? [file] : [entry('PaxHeader', 'x', paxPath(path)), file];
  });
  return Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]);
}

function entry(name: string, type: string, content: Uint8Array): Buffer {
  const bytes = Buffer.alloc(BLOCK * (1 + Math.ceil(content.length / BLOCK)));
  const octal = (value: number, offset: number, width: number): number =>
    bytes.write(value.toString(8).padStart(width - 1, '0'), offset);
  bytes.write(name, 0, 99);
  octal(0o644, 100, 8);
  octal(0, 108, 8);
  octal(0, 116, 8);
  octal(content.length, 124, 12);
  octal(0, 136, 12);
  bytes.write(`${' '.repeat(8)}${type}`, 148);
  bytes.write('ustar\u000000', 257);
  const checksum = bytes.subarray(0, BLOCK).reduce((sum, byte) => sum + byte);
  octal(checksum, 148, 8);
  bytes.set(content, BLOCK);
  return bytes;
}

/** The record starts with its own length, those digits included. */
function paxPath(path: string): Buffer {
  const record = ` path=${path}\n`;
  const size = Buffer.byteLength(record);
  return Buffer.from(`${size + String(size + String(size).length).length}${record}`);
}
