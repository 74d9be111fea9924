import type { Command } from 'commander';
import { refuseUnknownParameters } from '../arguments.ts';
import { diffApp } from '../diff/app.ts';
import { addComparisonFlags, type ComparisonFlags, optionsOf, report } from '../diff/command.ts';
import { diffStack } from '../diff/compare.ts';
import type { Comparison } from '../diff/types.ts';
import { Linter } from '../lint/lint.ts';
import { describeProblem } from '../lint/problem.ts';
import { cloudFor, cloudsFor, requireStack } from '../stack/flags.ts';
import { isAssembly, readAssembly, selectStacks } from '../template/assembly.ts';
import { readTemplate } from '../template/read.ts';
import type { Template } from '../template/template.ts';
import { warn } from '../terminal.ts';

const EXAMPLES = `
Examples:
  cfn-kube diff app.yaml --stack app
  cfn-kube diff app.yaml --stack app -p ImageTag=1.9 --markdown > comment.md
  cfn-kube diff cdk.out --summary --profile prod
  cfn-kube diff cdk.out --stack 'Prod/*'

It writes nothing. The exit code is 0 if nothing differs, 1 if something does, and 2 on an error.`;

export function define(command: Command): void {
  addComparisonFlags(command, "a parameter; by default each keeps the deployed stack's value")
    .argument('<template>', "the template that you are about to deploy, or a CDK app's cdk.out")
    .addHelpText('after', EXAMPLES)
    .action(async (path: string, flags: ComparisonFlags) =>
      report(await (isAssembly(path) ? compareApp : compareTemplate)(path, flags), flags),
    );
}

async function compareTemplate(path: string, flags: ComparisonFlags): Promise<Comparison> {
  const stack = requireStack(flags);
  const template = await readTemplate(path);
  await check([template], flags);
  return diffStack(cloudFor(flags), template, { ...optionsOf(flags), stack });
}

async function compareApp(folder: string, flags: ComparisonFlags): Promise<Comparison> {
  const stacks = await readAssembly(folder);
  const selected = selectStacks(stacks, flags.stack ?? '*');
  await check(
    selected.map(({ template }) => template),
    flags,
  );
  return diffApp({ stacks, selected, cloudOf: cloudsFor(flags) }, optionsOf(flags));
}

/** Only warns, since the deployed parameters may settle what the template alone leaves in doubt. */
async function check(templates: Template[], { parameter = {} }: ComparisonFlags): Promise<void> {
  refuseUnknownParameters(parameter, templates);
  const linter = new Linter();
  for (const template of templates) await linter.check(template, new Map(Object.entries(parameter)));
  for (const problem of linter.problems) warn(describeProblem(problem));
}
