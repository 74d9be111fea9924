import type { Command } from 'commander';
import { refuseUnknownParameters } from '../arguments.ts';
import { addComparisonFlags, type ComparisonFlags, runComparison } from '../diff/command.ts';
import { diffStack } from '../diff/compare.ts';
import { readTemplate } from '../template/read.ts';
import { warn } from '../terminal.ts';

const EXAMPLES = `
Examples:
  cfn-kube diff app.yaml --stack app
  cfn-kube diff app.yaml --stack app -p ImageTag=1.9 --markdown > comment.md
  cfn-kube diff cdk.out/App.template.json --stack App --profile prod

It writes nothing. The exit code is 0 if nothing differs, 1 if something does, and 2 on an error.`;

export function define(command: Command): void {
  addComparisonFlags(command, "a parameter; by default each keeps the deployed stack's value")
    .argument('<template>', 'the template that you are about to deploy')
    .addHelpText('after', EXAMPLES)
    .action(async (path: string, flags: ComparisonFlags) => {
      const template = await readTemplate(path);
      refuseUnknownParameters(flags.parameter ?? {}, [template]);
      for (const warning of template.warnings) warn(warning);
      await runComparison(flags, (cloud, options) => diffStack(cloud, template, options));
    });
}
