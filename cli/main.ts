#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { messageOf } from '../lambdas/runtime/errors.ts';
import packageJson from '../package.json' with { type: 'json' };
import { COMMANDS } from './commands/index.ts';
import { errorColors, oneLine } from './terminal.ts';

const EXAMPLES = `
Examples:
  cfn-kube try app.yaml app-v2.yaml       create, update and delete a stack on a local cluster
  cfn-kube lint app.yaml                  check a template in under a second
  cfn-kube diff app.yaml --stack app      see what a deployment would change
  cfn-kube drift --stack app              see what was edited behind the stack's back
  cfn-kube status --stack app             see what the stack owns, and how it is doing
  cfn-kube convert k8s/ > app.yaml        turn Kubernetes YAML into a template
  cfn-kube import -n shop > shop.yaml     write a template for what already runs

Run "cfn-kube <command> --help" for a command's options.`;

const program = new Command('cfn-kube')
  .description(packageJson.description)
  .version(packageJson.version)
  .option('--profile <name>', 'the AWS profile to use')
  .option('--region <name>', 'the AWS region to use')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text) => report(text.replace(/^error: /, '')) })
  .addHelpText('after', EXAMPLES)
  .exitOverride()
  .hook('preAction', () => {
    // Every SDK client reads these, so no command has to pass them on.
    const { profile, region } = program.opts<{ profile?: string; region?: string }>();
    if (profile) process.env.AWS_PROFILE = profile;
    // The profile wins over these anyway, but the SDK would warn at length.
    if (profile) for (const name of ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY']) delete process.env[name];
    // The AWS CLI reads AWS_DEFAULT_REGION, and the SDK does not.
    const chosen = region || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
    if (chosen) process.env.AWS_REGION = chosen;
  });

let errorExitCode = 1;
program.hook('preSubcommand', (_program, command) => {
  errorExitCode = COMMANDS[command.name()]?.errorExitCode ?? 1;
});

function report(message: string): void {
  process.stderr.write(`${errorColors.red('error:')} ${oneLine(message)}\n`);
}

// The SDK is bundled, so its notice about future versions and Node 20 does not concern the user.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
// Nor does Node's notice about a module that a bundled library uses.
process.noDeprecation = true;

// A reader such as `head` may leave early. The command still runs to its end, and so cleans up.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

try {
  for (const [name, entry] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(entry.summary).description(entry.summary);
    if (process.argv.includes(name, 2)) (await entry.load()).define(command);
  }
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : errorExitCode;
  else {
    report(messageOf(error));
    if (process.env.CFN_KUBE_DEBUG) console.error(error);
    process.exitCode = errorExitCode;
  }
}
