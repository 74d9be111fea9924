// How every command talks to a person: results on standard output, the rest on standard error.
import picocolors from 'picocolors';

export type Colors = ReturnType<typeof picocolors.createColors>;

function colorsFor(stream: NodeJS.WriteStream): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : stream.isTTY === true && TERM !== 'dumb';
  return picocolors.createColors(wanted && !NO_COLOR);
}

export const colors = colorsFor(process.stdout);
export const errorColors = colorsFor(process.stderr);

/** Text from a file or a server must not move the cursor. */
export function printable(text: string): string {
  return text.replace(/(?!\t)\p{Cc}/gu, '\uFFFD');
}

export function oneLine(text: string): string {
  return printable(
    text
      .split(/[\r\n]/)
      .map((line) => line.trim())
      .filter(Boolean)
      .join(' '),
  );
}

export function print(line = ''): void {
  process.stdout.write(`${line}\n`);
}

export function progress(message: string): void {
  process.stderr.write(`${errorColors.dim(oneLine(message))}\n`);
}

export function warn(message: string): void {
  process.stderr.write(`${errorColors.yellow('warning:')} ${oneLine(message)}\n`);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
