import type { Command } from 'commander';
import { addComparisonFlags, type ComparisonFlags, runComparison } from '../diff/command.ts';
import { driftOf } from '../diff/compare.ts';

const EXAMPLES = `
Examples:
  cfn-kube drift --stack app
  cfn-kube drift --stack app --region eu-west-1 --json

It writes nothing. The exit code is 0 if there is no drift, 1 if there is, and 2 on an error.`;

export function define(command: Command): void {
  addComparisonFlags(command, "a NoEcho parameter's value, which CloudFormation does not tell")
    .addHelpText('after', EXAMPLES)
    .action((flags: ComparisonFlags) => runComparison(flags, driftOf));
}
