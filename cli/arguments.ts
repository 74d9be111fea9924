// Options that several commands share.
import { InvalidArgumentError, Option } from 'commander';
import { didYouMean } from './template/suggest.ts';
import type { Template } from './template/template.ts';

export type Pairs = Record<string, string>;

export function listOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value: string, earlier: string[] = []) => [...earlier, value]);
}

/** `Key=Value`, any number of times. */
export function pairOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text: string, earlier: Pairs = {}): Pairs => {
    const equals = text.indexOf('=');
    if (equals < 1) throw new InvalidArgumentError('Write it as Key=Value.');
    return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
  });
}

export function refuseUnknownParameters(given: Pairs, templates: Template[]): void {
  const known = templates.flatMap(({ parameters }) => [...parameters.keys()]);
  const stray = Object.keys(given).find((name) => !known.includes(name));
  if (stray) throw new Error(`-p ${stray} is not a parameter of the template${didYouMean(stray, known)}`);
}
