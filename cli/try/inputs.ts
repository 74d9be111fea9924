// Reads and checks all that `try` was given, before the sandbox starts.
import { dirname, join } from 'node:path';
import { isJsonObject } from '../../lambdas/contract/json.ts';
import type { KubeObject } from '../../lambdas/kube/object.ts';
import { type Pairs, refuseUnknownParameters } from '../arguments.ts';
import { readTemplate } from '../template/read.ts';
import { didYouMean } from '../template/suggest.ts';
import type { Template } from '../template/template.ts';
import { autoModeCrds, type Foreseen, refuseMissingKinds } from './clusters.ts';
import { readExisting } from './existing.ts';
import { type FileSource, parseFileSource } from './local-files.ts';
import { Preflight } from './preflight.ts';
import { freeName, type Round, readRounds, type StackInput, stackNameOf } from './rounds.ts';

export interface TryOptions {
  parameter?: Pairs;
  set?: Pairs;
  ssm?: Pairs;
  secret?: Pairs;
  s3?: string[];
  with?: string[];
  existing?: string[];
  stack?: string;
  kubernetesVersion?: string;
  context?: string;
  allowRemote?: boolean;
  kmsContext?: string;
  diff?: boolean;
  disableRollback?: boolean;
  rehearseRollback?: boolean;
  keep?: boolean;
  json?: boolean;
  logs?: boolean;
}

export interface Inputs {
  /** Created first and deleted last, in every round. */
  supporting: StackInput[];
  rounds: Round[];
  existing: KubeObject[];
  files: FileSource[];
  /** Nested ones included. */
  templates: Template[];
  resources: Foreseen[];
  /** Of the stacks and their resources. */
  names: string[];
  warnings: string[];
}

const SETTINGS = ['S3', 'With'];

export async function readInputs(paths: string[], options: TryOptions): Promise<Inputs> {
  const { parameter: parameters = {} } = options;
  const rounds = await readRounds(paths, options.stack, parameters);
  const tested = rounds.flatMap(({ versions }) => versions.flat());
  const supporting: StackInput[] = [];
  for (const path of options.with ?? new Set(tested.flatMap(({ template }) => settingOf(template, 'With')))) {
    const name = freeName(
      stackNameOf(path),
      [...tested, ...supporting].map((stack) => stack.name),
    );
    supporting.push({ name, template: await readTemplate(path), parameters });
  }
  const stacks = [...supporting, ...tested];
  refuseUnknownParameters(
    parameters,
    stacks.map(({ template }) => template),
  );

  const preflight = new Preflight();
  for (const stack of stacks)
    await preflight.check(stack.template, new Map(Object.entries(stack.parameters)), stack.name);
  const { templates, resources } = preflight;
  const existing = (options.existing ?? []).flatMap(readExisting);
  if (options.context === undefined) {
    existing.push(...autoModeCrds(resources, existing));
    refuseMissingKinds(resources, existing);
  }
  const named = [...(options.s3 ?? []), ...templates.flatMap((template) => settingOf(template, 'S3'))];
  return {
    supporting,
    rounds,
    existing,
    files: [...new Set(named)].map(parseFileSource),
    templates,
    resources,
    names: [...new Set(stacks.map(({ name }) => name)), ...preflight.names],
    warnings: [...preflight.warnings],
  };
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
