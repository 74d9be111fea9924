import type { Command } from 'commander';
import { addParameterOptions, type Pairs, refuseUnknownParameters } from '../arguments.ts';
import { templateFiles } from '../lint/inputs.ts';
import { Linter } from '../lint/lint.ts';
import { colors, counted, oneLine, print, progress } from '../terminal.ts';

const EXAMPLES = `
Examples:
  cfn-kube lint app.yaml                  check one template, and those nested in it
  cfn-kube lint templates/ --strict       check every template under a folder, and fail on a warning too
  cfn-kube lint cdk.out                   check the stacks of a synthesized CDK app

It needs no cluster, account or network. The exit code is 1 if there is an error.`;

interface LintOptions {
  parameter?: Pairs;
  strict?: boolean;
}

export function define(command: Command): void {
  addParameterOptions(command, 'a parameter; without one, both sides of its conditions are checked')
    .argument('<templates...>', 'templates, folders of them, or a cdk.out')
    .option('--strict', 'exit with 1 on a warning too')
    .addHelpText('after', EXAMPLES)
    .action(lint);
}

async function lint(paths: string[], { parameter = {}, strict }: LintOptions): Promise<void> {
  const linter = new Linter();
  for (const file of paths.flatMap(templateFiles)) await linter.checkFile(file, new Map(Object.entries(parameter)));
  const { problems } = linter;
  const error = colors.red('error');
  const labels = { refusal: error, failure: error, warning: colors.yellow('warning'), note: 'note' };
  for (const { message, line = 1, ...problem } of [...problems, ...linter.notes]) {
    const label = labels[problem.severity];
    print(`${oneLine(problem.file)}:${line}: ${label}: ${oneLine(message)}`);
  }
  const templates = [...linter.templates.values()];
  if (templates.every((template) => template !== undefined)) refuseUnknownParameters(parameter, templates);
  const warnings = problems.filter(({ severity }) => severity === 'warning').length;
  const errors = problems.length - warnings;
  progress(
    `${counted(errors, 'error')} and ${counted(warnings, 'warning')} in ${counted(templates.length, 'template')}`,
  );
  if (errors > 0 || (strict && warnings > 0)) process.exitCode = 1;
}
