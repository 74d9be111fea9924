// What the `diff` and `drift` commands share.
import { type Command, Option } from 'commander';
import { addParameterOptions, type Pairs, pairOption } from '../arguments.ts';
import { colors, print, progress, warn } from '../terminal.ts';
import { connect } from './cloud.ts';
import type { CompareOptions } from './compare.ts';
import { renderMarkdown, renderText } from './render.ts';
import type { Cloud, Comparison } from './types.ts';

export interface ComparisonFlags {
  stack: string;
  parameter?: Pairs;
  set?: Pairs;
  json?: boolean;
  markdown?: boolean;
}

export function addComparisonFlags(command: Command, aboutParameters: string): Command {
  return addParameterOptions(command, aboutParameters)
    .requiredOption('--stack <name>', "the deployed stack's name or id")
    .addOption(
      pairOption('--set <Name=Value>', 'a Ref (Name) or an attribute (Name.Attribute) that is not known otherwise'),
    )
    .addOption(new Option('--json', 'print JSON').conflicts('markdown'))
    .option('--markdown', 'print Markdown, for a pull request');
}

/** The exit codes are those of `kubectl diff`. */
export async function runComparison(
  flags: ComparisonFlags,
  compare: (cloud: Cloud, options: CompareOptions) => Promise<Comparison>,
): Promise<void> {
  const cloud = connect(new Map(Object.entries(flags.set ?? {})));
  const onProgress = process.stderr.isTTY ? progress : undefined;
  const comparison = await compare(cloud, {
    stack: flags.stack,
    parameters: flags.parameter,
    onProgress,
    onWarning: warn,
  });
  const differs = comparison.resources.some(({ error }) => !error);
  if (flags.json) print(JSON.stringify({ version: 1, differs, ...comparison }, null, 2));
  else print(flags.markdown ? renderMarkdown(comparison) : renderText(comparison, colors));
  const failed = comparison.resources.find(({ error }) => error);
  if (failed) throw new Error(`${failed.resource} could not be compared: ${failed.error}`);
  process.exitCode = differs ? 1 : 0;
}
