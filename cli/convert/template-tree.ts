// Migrates a template together with the nested templates that lie beside it.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { readText } from '../template/files.ts';
import { counted } from '../terminal.ts';
import type { Conversion } from './conversion.ts';
import type { Input } from './inputs.ts';
import { describeToken, refuseUnknownTokens } from './quickstart/service-tokens.ts';
import { nestedStacksOf, removedApisOf } from './quickstart/survey.ts';
import { type Migrated, type MigrationOptions, type MigrationStep, migrateTemplate } from './templates.ts';

type Member = Migrated & {
  name: string;
  /** The nested stacks whose template is not here. */
  unseen: string[];
};

const STEP_NOTES: Record<MigrationStep | 'none', string[]> = {
  none: [
    'This template is for a new stack. CloudFormation cannot change the type of a resource, and removing an old one ' +
      'deletes its objects, so migrate a deployed stack in this order:',
    '1. Deploy the output of --step retain. It only adds DeletionPolicy: Retain to the old resources.',
    '2. Then deploy the output of --step adopt. Its resources have new logical ids, and Adopt takes the objects over.',
  ],
  retain: ['Step 1 of 2: deploy this and wait for UPDATE_COMPLETE. Then convert it with --step adopt.'],
  adopt: [
    'Step 2 of 2: deploy this only once the stack has DeletionPolicy: Retain on the old resources (--step retain). ' +
      'Otherwise their removal deletes the objects. What is adopted outlives the stack, unless you set OwnAdopted: true.',
  ],
};

/** The root alone, for standard output. */
export function convertTemplate(root: Input, step?: MigrationStep, overrides: MigrationOptions = {}): Conversion {
  const options = { ...overrides, step };
  const members = migrateTree(root, options);
  const nested = members.filter(({ name, isConcerned }) => isConcerned && name !== root.name).map(({ name }) => name);
  // Its nested templates are not written, so it must not pass them what they do not declare.
  const alone = { ...migrateTemplate(root, options, new Map()), name: root.name, unseen: members.at(-1)?.unseen ?? [] };
  const advice = `${nested.join(', ')} must be converted too. Give --out FOLDER to convert the whole tree`;
  if (!alone.isConcerned) throw new Failure(`${root.name} is only a parent: ${advice}`);
  const { warnings, notes } = reportOn([alone], step, () => '');
  return { output: alone.output, warnings: nested.length > 0 ? [...warnings, advice] : warnings, notes };
}

/** Writes every template of the tree under `folder`, as they lie to each other now, so that the next step finds them. */
export async function convertTree(root: Input, options: MigrationOptions, folder: string): Promise<Conversion> {
  const members = migrateTree(root, options);
  const base = commonFolder(members.map(({ name }) => resolve(name)));
  // All is read first, since the folder may be the one that holds the originals.
  const files = await Promise.all(
    members.map(async ({ name, isConcerned, output }) => ({
      path: join(folder, relative(base, resolve(name))),
      content: isConcerned ? output : await readFile(name),
    })),
  );
  for (const { path, content } of files) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  }
  const { warnings, notes } = reportOn(members, options.step, (name) => `${name}: `);
  const converted = members.filter(({ isConcerned }) => isConcerned).length;
  const wrote = `Wrote ${counted(files.length, 'template')} to ${folder}, ${converted} of them converted.`;
  return { output: '', warnings, notes: [`${wrote} Upload them all, and deploy ${files.at(-1)?.path}.`, ...notes] };
}

/** Each template once, and the root last. */
function migrateTree(root: Input, options: MigrationOptions): Member[] {
  const done = new Map<string, Member>();
  const visit = (input: Input, parents: string[]): Member => {
    const key = resolve(input.name);
    const stacks = nestedStacksOf(input).map(({ logicalId, files }) => {
      // A URL's tail may also fit a parent, where the real template is in a submodule that is not here.
      const children = files
        .filter((file) => ![...parents, key].includes(resolve(file)))
        .map((name) => done.get(resolve(name)) ?? visit({ name, text: readText(name) }, [...parents, key]));
      const [names, ...others] = children.map((child) => child.addedParameters.map(({ name }) => name).join());
      if (others.some((other) => other !== names)) {
        throw new Failure(
          `${input.name}: ${logicalId} is one of ${files.join(' and ')}, which would take different parameters. ` +
            'Convert each on its own, and pass them by hand',
        );
      }
      return { logicalId, child: children[0] };
    });
    const nested = new Map(stacks.map(({ logicalId, child }) => [logicalId, child?.addedParameters ?? []]));
    const unseen = stacks.filter(({ child }) => !child).map(({ logicalId }) => logicalId);
    const member = {
      ...naming(input, parents, () => migrateTemplate(input, options, nested)),
      name: input.name,
      unseen,
    };
    done.set(key, member);
    return member;
  };
  const { unseen } = visit(root, []);
  const members = [...done.values()];
  const tokens = members.flatMap((member) => member.tokens);
  refuseUnknownTokens(tokens, options);
  if (members.some(({ isConcerned }) => isConcerned)) return members;
  const problem =
    `${root.name} is a template with no AWSQS::Kubernetes::Resource, Get or Helm, and no resource on the Quick Start's ` +
    'Lambdas, so it needs no converting';
  throw new Failure([problem, ...tokens.map(describeToken), ...notFound(unseen)].join('. '));
}

/** A nested template's failure says which file it is about. */
function naming({ name }: Input, parents: string[], migrate: () => Migrated): Migrated {
  try {
    return migrate();
  } catch (error) {
    const isUnnamed = error instanceof Failure && parents.length > 0 && !error.message.startsWith(name);
    throw isUnnamed ? new Failure(`${name}: ${error.message}`) : error;
  }
}

function reportOn(
  members: Member[],
  step: MigrationStep | undefined,
  prefixOf: (name: string) => string,
): Omit<Conversion, 'output'> {
  const each = (linesOf: (member: Member) => string[]): string[] =>
    members.flatMap((member) => linesOf(member).map((line) => prefixOf(member.name) + line));
  return {
    warnings: each(({ name, output, isConcerned, warnings, unseen }) => [
      ...(isConcerned ? [...warnings, ...removedApisOf({ name, text: output })] : []),
      ...notFound(unseen),
    ]),
    notes: [...each(({ tokens }) => tokens.map((token) => `${describeToken(token)}.`)), ...STEP_NOTES[step ?? 'none']],
  };
}

function notFound(logicalIds: string[]): string[] {
  if (logicalIds.length === 0) return [];
  return [`${logicalIds.join(', ')}: no local file matches the TemplateURL, so what is inside is not converted`];
}

function commonFolder(files: string[]): string {
  let folder = dirname(files[0] ?? '');
  while (files.some((file) => relative(folder, file).split(sep)[0] === '..')) folder = dirname(folder);
  return folder;
}
