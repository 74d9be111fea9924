// What the `diff` and `drift` commands share.
import { type Command, Option } from 'commander';
import { addParameterOptions } from '../arguments.ts';
import { readOnlyOption, type StackFlags, setOption } from '../stack/flags.ts';
import { colors, print, progress, warn } from '../terminal.ts';
import type { CompareOptions } from './compare.ts';
import { differs, failureIn } from './conclusion.ts';
import { type Detail, renderMarkdown, renderText } from './render.ts';
import type { Comparison } from './types.ts';

export interface ComparisonFlags extends StackFlags {
  markdown?: boolean;
  full?: boolean;
  summary?: boolean;
}

export function addComparisonFlags(command: Command, aboutParameters: string): Command {
  command.option('--stack <name>', "the stack's name or id; with cdk.out, which of its stacks (default: all)");
  return addParameterOptions(command, aboutParameters)
    .addOption(setOption())
    .addOption(readOnlyOption())
    .addOption(new Option('--summary', 'list the objects without their fields').conflicts('full'))
    .option('--full', 'print every field, with nothing folded')
    .addOption(new Option('--json', 'print JSON, with every field').conflicts('markdown'))
    .option('--markdown', 'print Markdown, for a pull request');
}

export function optionsOf({ parameter }: StackFlags): Omit<CompareOptions, 'stack'> {
  return { parameters: parameter, onProgress: process.stderr.isTTY ? progress : undefined, onWarning: warn };
}

/** The exit codes are those of `kubectl diff`. */
export function report(comparison: Comparison, flags: ComparisonFlags): void {
  const detail: Detail = flags.full ? 'full' : flags.summary ? 'summary' : 'usual';
  if (flags.json) print(JSON.stringify({ version: 1, differs: differs(comparison), ...comparison }, null, 2));
  else print(flags.markdown ? renderMarkdown(comparison, detail) : renderText(comparison, colors, detail));
  const failure = failureIn(comparison);
  if (failure) throw new Error(failure);
  process.exitCode = differs(comparison) ? 1 : 0;
}
