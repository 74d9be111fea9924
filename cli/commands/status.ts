import type { Command } from 'commander';
import { addParameterOptions } from '../arguments.ts';
import { cloudFor, readOnlyOption, requireStack, type StackFlags, setOption } from '../stack/flags.ts';
import { statusOf } from '../status/collect.ts';
import { renderStatus } from '../status/render.ts';
import { colors, print } from '../terminal.ts';

const EXAMPLES = `
Examples:
  cfn-kube status --stack app
  cfn-kube status --stack app --json

It writes nothing. The exit code is 0 if all is healthy, 1 if something is not, and 2 on an error.`;

export function define(command: Command): void {
  command.requiredOption('--stack <name>', "the stack's name or id");
  addParameterOptions(command, "a NoEcho parameter's value, which CloudFormation does not tell")
    .addOption(setOption())
    .addOption(readOnlyOption())
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(async (flags: StackFlags) => {
      const status = await statusOf(cloudFor(flags), requireStack(flags), flags.parameter);
      print(flags.json ? JSON.stringify({ version: 1, ...status }, null, 2) : renderStatus(status, colors));
      const unread = status.resources.find(({ error }) => error);
      if (unread) throw new Error(`${unread.resource} could not be read: ${unread.error}`);
      process.exitCode = status.healthy ? 0 : 1;
    });
}
