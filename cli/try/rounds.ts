// Which stacks to deploy, from which templates, in which order.
import { basename } from 'node:path';
import type { Pairs } from '../arguments.ts';
import { type AssemblyStack, isAssembly, listStacks, selectStacks } from '../template/assembly.ts';
import { readTemplate } from '../template/read.ts';
import type { Template } from '../template/template.ts';

export interface StackInput {
  name: string;
  template: Template;
  parameters: Pairs;
}

/** All that goes into one cluster. */
export interface Round {
  /** Those of a CDK app. */
  stages: string[];
  /** For each template or cloud assembly on the command line, its stacks in order. */
  versions: StackInput[][];
}

export async function readRounds(paths: string[], stack: string | undefined, parameters: Pairs): Promise<Round[]> {
  const [app, other] = [paths.find(isAssembly), paths.find((path) => !isAssembly(path))];
  if (app && other) throw new Error(`${app} is a cloud assembly, and ${other} is not. Give only one kind`);
  if (app) return roundsOfApp(paths, stack, parameters);
  if (stack !== undefined && !/^[A-Za-z][A-Za-z0-9-]{0,127}$/.test(stack)) {
    throw new Error('--stack must start with a letter, and have at most 128 letters, digits and dashes');
  }
  const name = stack ?? stackNameOf(paths[0] ?? '');
  const versions: StackInput[][] = [];
  for (const path of paths) versions.push([{ name, template: await readTemplate(path), parameters }]);
  return [{ stages: [], versions }];
}

export function stackNameOf(path: string): string {
  const [stem = ''] = basename(path).split('.');
  const name = stem.replace(/[^A-Za-z0-9]+/g, '-').replace(/^[^A-Za-z]+|-$/g, '');
  return name.slice(0, 100) || 'stack';
}

/** The name itself if it is free, else with a number. */
export function freeName(name: string, taken: string[]): string {
  let free = name;
  for (let number = 2; taken.includes(free); number++) free = `${name}-${number}`;
  return free;
}

async function roundsOfApp(folders: string[], pattern: string | undefined, given: Pairs): Promise<Round[]> {
  const apps = folders.map(listStacks);
  const selected = new Set(
    selectStacks([...new Map(apps.flat().map((stack) => [stack.id, stack])).values()], pattern ?? '*').map(
      ({ id }) => id,
    ),
  );
  const versions = apps.map((stacks) => withNeeds(stacks, selected));
  const rounds: Round[] = [];
  for (const stages of stagesByCluster(versions.flat())) {
    // Stacks in different accounts or regions may share a name, and here they cannot.
    const names = new Map<string, string>();
    const inputOf = async ({ account, region, name, templateFile, parameters }: AssemblyStack): Promise<StackInput> => {
      const key = [account, region, name].join();
      const unique = names.get(key) ?? freeName(name, [...names.values()]);
      names.set(key, unique);
      return { name: unique, template: await readTemplate(templateFile), parameters: { ...parameters, ...given } };
    };
    const inputs = versions.map((stacks) =>
      stacks.filter(({ stage }) => !stage || stages.includes(stage)).map(inputOf),
    );
    rounds.push({ stages, versions: await Promise.all(inputs.map((stacks) => Promise.all(stacks))) });
  }
  return rounds;
}

function withNeeds(stacks: AssemblyStack[], ids: Set<string>): AssemblyStack[] {
  const wanted = new Set(ids);
  for (const { id, needs } of stacks.toReversed()) if (wanted.has(id)) for (const need of needs) wanted.add(need);
  return stacks.filter(({ id }) => wanted.has(id));
}

/** Stages that hold the same stack, as Dev/App and Prod/App, are copies that would fight over one cluster's objects. */
function stagesByCluster(stacks: AssemblyStack[]): string[][] {
  const idsIn = (name: string): string[] =>
    stacks.filter(({ stage }) => stage === name).map(({ id }) => id.slice(name.length));
  const clusters: string[][] = [[]];
  for (const stage of new Set(stacks.flatMap(({ stage }) => stage || []))) {
    const own = idsIn(stage);
    const shared = clusters.find((stages) => !stages.flatMap(idsIn).some((id) => own.includes(id)));
    if (shared) shared.push(stage);
    else clusters.push([stage]);
  }
  return clusters;
}
