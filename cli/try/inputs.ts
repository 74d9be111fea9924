// Reads and checks all that `try` was given, before the sandbox starts.
import { basename, dirname, join } from 'node:path';
import { isJsonObject } from '../../lambdas/contract/json.ts';
import { type Pairs, refuseUnknownParameters } from '../arguments.ts';
import { readTemplate } from '../template/read.ts';
import { didYouMean } from '../template/suggest.ts';
import type { Template } from '../template/template.ts';
import { warn } from '../terminal.ts';
import { type FileSource, parseFileSource } from './local-files.ts';
import { Preflight } from './preflight.ts';

export interface TryOptions {
  parameter?: Pairs;
  set?: Pairs;
  ssm?: Pairs;
  secret?: Pairs;
  s3?: string[];
  with?: string[];
  stack?: string;
  kmsContext?: string;
  diff?: boolean;
  keep?: boolean;
  json?: boolean;
  logs?: boolean;
}

export interface StackInput {
  name: string;
  versions: Template[];
}

export interface Inputs {
  /** The supporting stacks, then the one under test. */
  stacks: StackInput[];
  files: FileSource[];
  folders: string[];
  /** Of the stacks and their resources. */
  names: string[];
}

const SETTINGS = ['S3', 'With'];

export async function readInputs(paths: string[], options: TryOptions): Promise<Inputs> {
  if (options.stack !== undefined && !/^[A-Za-z][A-Za-z0-9-]{0,127}$/.test(options.stack)) {
    throw new Error('--stack must start with a letter, and have at most 128 letters, digits and dashes');
  }
  const versions = await readAll(paths);
  const main = { name: options.stack ?? stackNameOf(paths[0] ?? ''), versions };
  const supporting = await readAll(
    options.with ?? [...new Set(versions.flatMap((version) => settingOf(version, 'With')))],
  );
  const stacks: StackInput[] = [];
  for (const template of supporting) {
    const name = stackNameOf(template.source.name);
    const isTaken = [main, ...stacks].some((stack) => stack.name === name);
    stacks.push({ name: isTaken ? `${name}-${stacks.length + 2}` : name, versions: [template] });
  }
  stacks.push(main);

  const { parameter = {} } = options;
  refuseUnknownParameters(parameter, [...supporting, ...versions]);
  const preflight = new Preflight();
  for (const stack of stacks) {
    for (const template of stack.versions)
      await preflight.check(template, new Map(Object.entries(parameter)), stack.name);
  }
  preflight.warnings.forEach((warning) => void warn(warning));

  const named = [...(options.s3 ?? []), ...preflight.templates.flatMap((template) => settingOf(template, 'S3'))];
  const folders = [...new Set(preflight.templates.map(({ source }) => dirname(source.name)))];
  const names = [...stacks.map(({ name }) => name), ...preflight.names];
  return { stacks, files: [...new Set(named)].map(parseFileSource), folders, names };
}

async function readAll(paths: string[]): Promise<Template[]> {
  const templates: Template[] = [];
  for (const path of paths) templates.push(await readTemplate(path));
  return templates;
}

function stackNameOf(path: string): string {
  const [stem = ''] = basename(path).split('.');
  return (
    stem
      .replace(/[^A-Za-z0-9]+/g, '-')
      .replace(/^[^A-Za-z]+|-$/g, '')
      .slice(0, 100) || 'stack'
  );
}

/** `Metadata: {cfn-kube: {S3: [...], With: [...]}}` gives those flags, with paths from the template's folder. */
function settingOf({ body, source }: Template, key: string): string[] {
  const settings = isJsonObject(body.Metadata) ? body.Metadata['cfn-kube'] : undefined;
  if (!isJsonObject(settings)) return [];
  const stray = Object.keys(settings).find((name) => !SETTINGS.includes(name));
  if (stray)
    throw source.failure(`Metadata.cfn-kube has no key ${stray}${didYouMean(stray, SETTINGS)}`, settings, stray);
  const paths = [settings[key] ?? []].flat();
  if (!paths.every((path) => typeof path === 'string'))
    throw source.failure(`${key} must be a list of paths`, settings, key);
  return paths.map((path) => {
    const [, local = path, destination = ''] = /^(.+?)(=s3:\/\/.+)$/s.exec(path) ?? [];
    return join(dirname(source.name), local) + destination;
  });
}
