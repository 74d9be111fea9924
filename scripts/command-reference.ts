// Writes docs/commands.md from the commands' own help: `npm run generate`.
import { join } from 'node:path';
import { Command } from 'commander';
import { COMMANDS } from '../cli/commands/index.ts';
import { table } from './markdown.ts';

export const COMMANDS_PAGE = join(import.meta.dirname, '..', 'docs', 'commands.md');

const INTRODUCTION = `<!-- Generated from cli/commands by \`npm run generate\`. Edit the options, not this file. -->

# Command reference

\`--profile\` and \`--region\` choose the AWS account of any command. \`cfn-kube <command> --help\` adds examples.`;

export async function renderCommandReference(): Promise<string> {
  const parts = [INTRODUCTION];
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = new Command('cfn-kube').command(name);
    (await load()).define(command);
    const help = command.createHelp();
    const rows = [
      ...command.registeredArguments.map((one) => [`\`${one.name()}\``, help.argumentDescription(one)]),
      ...command.options.map((one) => [`\`${one.flags}\``, help.optionDescription(one)]),
    ].map(([term = '', meaning = '']) => [term, meaning.replaceAll('<', '&lt;')]);
    parts.push(
      `## ${name}`,
      `\`${help.commandUsage(command)}\`: ${summary}.`,
      table(['Argument or option', 'Meaning'], rows),
    );
  }
  return `${parts.join('\n\n')}\n`;
}
