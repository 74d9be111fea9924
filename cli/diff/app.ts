// `diff` and `drift` of a CDK app, whose stacks are deployed in order and read each other's outputs.

import { NoSuchStack } from '../stack/failures.ts';
import { remembered } from '../stack/remembered.ts';
import type { Cloud, OtherStacks } from '../stack/types.ts';
import type { AssemblyStack } from '../template/assembly.ts';
import type { Template } from '../template/template.ts';
import { type CompareOptions, driftOf, type PreparedDiff, prepareDiff } from './compare.ts';
import { Handovers } from './handovers.ts';
import type { Comparison } from './types.ts';

export type AppStack = AssemblyStack & { template: Template };

export interface App<S> {
  /** All of its stacks, in the order of deployment, and those to compare. */
  stacks: S[];
  selected: S[];
  cloudOf(stack: AssemblyStack): Promise<Cloud>;
}

type Options = Omit<CompareOptions, 'stack'>;

export async function diffApp({ stacks, selected, cloudOf }: App<AppStack>, options: Options): Promise<Comparison> {
  const diffs = new Map<string, Promise<PreparedDiff>>();
  const handovers = new Handovers();
  const diffOf = (stack: AppStack): Promise<PreparedDiff> =>
    remembered(diffs, stack.id, async () => {
      const cloud = await cloudOf(stack);
      const own = { ...options, stack: stack.name, parameters: { ...stack.parameters, ...options.parameters } };
      return prepareDiff(cloud, stack.template, own, { otherStacks: otherStacksOf(stack, cloud), handovers });
    });

  /** A stack that is compared too gives the value that it will have. Any other gives today's, if it has one. */
  const otherStacksOf = (stack: AppStack, cloud: Cloud): OtherStacks => {
    // Only earlier stacks, so that two can never wait for each other.
    const earlier = stacks
      .slice(0, stacks.indexOf(stack))
      .filter(({ stage, id }) => stage === stack.stage || stack.needs.includes(id));
    const firstOf = async (sources: AppStack[], read: (diff: PreparedDiff) => Promise<string | undefined>) => {
      for (const source of sources) {
        const value = await read(await diffOf(source));
        if (value !== undefined) return value;
      }
      return undefined;
    };
    const find = async (
      sources: AppStack[],
      next: (diff: PreparedDiff) => Promise<string | undefined>,
      today: () => Promise<string | undefined>,
    ): Promise<string | undefined> =>
      (await firstOf(
        sources.filter((source) => selected.includes(source)),
        next,
      )) ??
      (await today()) ??
      firstOf(
        sources.filter((source) => !selected.includes(source) && stack.needs.includes(source.id)),
        next,
      );
    return {
      importValue: (name) =>
        find(
          earlier.filter(({ region, account }) => region === stack.region && account === stack.account),
          ({ forecast }) => forecast.export(name),
          () => cloud.importValue(name),
        ),
      stackOutput: (reference) =>
        find(
          earlier.filter(
            ({ name, region }) =>
              name === reference.stackName && (!region || region === (reference.region ?? stack.region)),
          ),
          ({ forecast }) => forecast.output(reference.outputName),
          () => cloud.stackOutput(reference),
        ),
    };
  };

  const done: PreparedDiff[] = [];
  for (const stack of selected) {
    const diff = await diffOf(stack);
    await diff.run(done.flatMap((earlier) => earlier.result().resources).flatMap(({ changes }) => changes));
    done.push(diff);
  }
  // Only now, since a later stack may adopt what an earlier one drops.
  return joined(
    'diff',
    done.map((diff) => diff.result()),
  );
}

export async function driftOfApp({ selected, cloudOf }: App<AssemblyStack>, options: Options): Promise<Comparison> {
  const comparisons: Comparison[] = [];
  for (const [index, stack] of selected.entries()) {
    const { name } = stack;
    try {
      comparisons.push(await driftOf(await cloudOf(stack), { ...options, stack: name }));
    } catch (error) {
      const noneIsDeployed = index === selected.length - 1 && comparisons.length === 0;
      if (!(error instanceof NoSuchStack) || noneIsDeployed) throw error;
      options.onWarning?.(`The stack ${name} is not deployed`);
    }
  }
  return joined('drift', comparisons);
}

function joined(mode: Comparison['mode'], comparisons: Comparison[]): Comparison {
  const [first, second] = comparisons;
  if (first && !second) return first;
  const newStacks = comparisons.flatMap((comparison) => comparison.newStacks ?? []);
  const notCompared = comparisons.flatMap(({ stack, notCompared = [] }) =>
    notCompared.map((what) => `${stack}/${what}`),
  );
  return {
    mode,
    stack: comparisons.map(({ stack }) => stack).join(', '),
    newStacks: newStacks.length > 0 ? newStacks : undefined,
    notCompared: notCompared.length > 0 ? notCompared : undefined,
    resources: comparisons.flatMap(({ stack, resources }) => resources.map((resource) => ({ ...resource, stack }))),
  };
}
