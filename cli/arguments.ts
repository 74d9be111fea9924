// Options that several commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { isFile } from './template/files.ts';
import { readParameterFile } from './template/parameter-file.ts';
import { didYouMean } from './template/suggest.ts';
import type { Template } from './template/template.ts';

export type Pairs = Record<string, string>;

export function listOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value: string, earlier: string[] = []) => [...earlier, value]);
}

/** `Key=Value`, any number of times. */
export function pairOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text: string, earlier: Pairs = {}) => ({
    ...earlier,
    ...pairOf(text),
  }));
}

/** `-p` and `--parameters`. Both fill the option `parameter`, where a `Key=Value` wins over any file. */
export function addParameterOptions(command: Command, description: string): Command {
  const [fromFiles, written]: [Pairs, Pairs] = [{}, {}];
  const take = (text: string, namesFile: boolean): Pairs => {
    if (namesFile) Object.assign(fromFiles, readParameterFile(text));
    else Object.assign(written, pairOf(text));
    return { ...fromFiles, ...written };
  };
  const pair = new Option('-p, --parameter <Key=Value>', description);
  const file = new Option('--parameters <file>', "parameters from a JSON or YAML file, in the AWS CLI's formats");
  file.attributeName = () => pair.attributeName();
  return command
    .addOption(
      pair.argParser((text) => take(text, text.startsWith('file://') || (!text.includes('=') && isFile(text)))),
    )
    .addOption(file.argParser((text) => take(text, true)));
}

function pairOf(text: string): Pairs {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('Write it as Key=Value.');
  return { [text.slice(0, equals)]: text.slice(equals + 1) };
}

export function refuseUnknownParameters(given: Pairs, templates: Template[]): void {
  const known = templates.flatMap(({ parameters }) => [...parameters.keys()]);
  const stray = Object.keys(given).find((name) => !known.includes(name));
  if (stray) throw new Error(`-p ${stray} is not a parameter of the template${didYouMean(stray, known)}`);
}
