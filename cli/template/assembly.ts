// A cloud assembly: the folder that `cdk synth` writes, usually cdk.out.
import { join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { isFile, readJson, readText } from './files.ts';
import { readTemplate } from './read.ts';
import { didYouMean } from './suggest.ts';
import type { Template } from './template.ts';

export interface AssemblyStack {
  /** As `cdk list` shows it, such as `Prod/App`. */
  id: string;
  /** Its name in CloudFormation. */
  name: string;
  /** The id of its stage, or empty. */
  stage: string;
  templateFile: string;
  /** Absent where the app leaves them to the deployment. */
  account?: string;
  region?: string;
  /** The bootstrap stack's role for reading. Its ARN may hold `${AWS::Partition}` and the like. */
  lookupRole?: { arn: string; assumeRoleExternalId?: string };
  /** Values that the app gives its parameters. */
  parameters: Record<string, string>;
  /** The ids of the stacks to deploy first. */
  needs: string[];
}

const MANIFEST = 'manifest.json';

const artifactSchema = z.object({
  type: z.string(),
  displayName: z.optional(z.string()),
  environment: z.optional(z.string()),
  dependencies: z.optional(z.array(z.string())),
  properties: z.optional(
    z.object({
      templateFile: z.optional(z.string()),
      stackName: z.optional(z.string()),
      parameters: z.optional(z.record(z.string(), z.string())),
      lookupRole: z.optional(z.object({ arn: z.string(), assumeRoleExternalId: z.optional(z.string()) })),
      directoryName: z.optional(z.string()),
      displayName: z.optional(z.string()),
    }),
  ),
});
const manifestSchema = z.object({
  version: z.string(),
  artifacts: z.optional(z.record(z.string(), artifactSchema)),
});
const templateSchema = z.object({ Resources: z.optional(z.record(z.string(), z.unknown())) });

/** A folder of templates may hold a manifest.json of another kind. */
export function isAssembly(path: string): boolean {
  const manifest = join(path, MANIFEST);
  return isFile(manifest) && (isFile(join(path, 'cdk.out')) || readText(manifest).includes('"artifacts"'));
}

/** The app's own stacks and then those of its stages, in an order to deploy them in. Like the CDK, it leaves out empty ones. */
export function listStacks(folder: string): AssemblyStack[] {
  const stacks = new Map(stacksIn(folder, '', []).map((stack) => [stack.id, stack]));
  const [seen, ordered] = [new Set<string>(), [] as AssemblyStack[]];
  const visit = (id: string): void => {
    const stack = stacks.get(id);
    if (!stack || seen.has(id)) return;
    seen.add(id);
    stack.needs.forEach(visit);
    ordered.push(stack);
  };
  for (const { id, stage } of stacks.values()) if (!stage) visit(id);
  for (const id of stacks.keys()) visit(id);
  const filled = ordered.filter(
    ({ templateFile }) => Object.keys(readJson(templateFile, templateSchema).Resources ?? {}).length > 0,
  );
  if (filled.length === 0) throw new Failure(`${folder} holds no stack with a resource in it`);
  return filled;
}

/** The stacks whose id or name matches. `*` stands for any text, as in `Prod/*`. */
export function selectStacks<T extends AssemblyStack>(stacks: T[], pattern: string): T[] {
  const parts = pattern.split('*').map((part) => part.replace(/\W/g, '\\$&'));
  const matcher = new RegExp(`^${parts.join('.*')}$`);
  const selected = stacks.filter(({ id, name }) => matcher.test(id) || matcher.test(name));
  if (selected.length > 0) return selected;
  const ids = stacks.map(({ id }) => id);
  throw new Failure(`The app has no stack ${pattern}${didYouMean(pattern, ids) || `. It has ${ids.join(', ')}`}`);
}

/** `listStacks`, with the templates read. */
export function readAssembly(folder: string): Promise<(AssemblyStack & { template: Template })[]> {
  return Promise.all(
    listStacks(folder).map(async (stack) => ({ ...stack, template: await readTemplate(stack.templateFile) })),
  );
}

function stacksIn(folder: string, stage: string, outerFolders: string[]): AssemblyStack[] {
  if (outerFolders.includes(resolve(folder)))
    throw new Failure(`${folder} names itself as a stage. Synthesize it again`);
  const { artifacts = {} } = readJson(join(folder, MANIFEST), manifestSchema);
  const idOf = (key: string): string => artifacts[key]?.displayName ?? key;
  return Object.entries(artifacts).flatMap(([key, artifact]): AssemblyStack[] => {
    const { type, environment = '', dependencies = [], properties = {} } = artifact;
    const { templateFile, stackName = key, parameters = {}, directoryName, displayName = key } = properties;
    if (type === 'cdk:cloud-assembly' && directoryName) {
      return stacksIn(join(folder, directoryName), displayName, [...outerFolders, resolve(folder)]);
    }
    if (type !== 'aws:cloudformation:stack' || !templateFile) return [];
    const [account, region] = environment
      .split('/')
      .slice(2)
      .map((part) => (part.startsWith('unknown-') ? undefined : part));
    const needs = dependencies.filter((need) => artifacts[need]?.type === type).map(idOf);
    const place = {
      stage,
      account,
      region,
      lookupRole: properties.lookupRole,
      templateFile: join(folder, templateFile),
    };
    return [{ id: idOf(key), name: stackName, parameters, needs, ...place }];
  });
}
