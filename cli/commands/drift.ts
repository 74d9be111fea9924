import type { Command } from 'commander';
import { driftOfApp } from '../diff/app.ts';
import { addComparisonFlags, type ComparisonFlags, optionsOf, report } from '../diff/command.ts';
import { driftOf } from '../diff/compare.ts';
import type { Comparison } from '../diff/types.ts';
import { cloudFor, cloudsFor, requireStack } from '../stack/flags.ts';
import { listStacks, selectStacks } from '../template/assembly.ts';

const EXAMPLES = `
Examples:
  cfn-kube drift --stack app
  cfn-kube drift --stack app --region eu-west-1 --json
  cfn-kube drift cdk.out

It writes nothing. The exit code is 0 if there is no drift, 1 if there is, and 2 on an error.`;

export function define(command: Command): void {
  addComparisonFlags(command, "a NoEcho parameter's value, which CloudFormation does not tell")
    .argument('[cdk.out]', 'a CDK app, to check each of its stacks')
    .addHelpText('after', EXAMPLES)
    .action(async (folder: string | undefined, flags: ComparisonFlags) => report(await compare(folder, flags), flags));
}

function compare(folder: string | undefined, flags: ComparisonFlags): Promise<Comparison> {
  if (!folder) return driftOf(cloudFor(flags), { ...optionsOf(flags), stack: requireStack(flags) });
  const stacks = listStacks(folder);
  return driftOfApp(
    { stacks, selected: selectStacks(stacks, flags.stack ?? '*'), cloudOf: cloudsFor(flags) },
    optionsOf(flags),
  );
}
