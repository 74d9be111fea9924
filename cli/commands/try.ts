import { once } from 'node:events';
import { constants } from 'node:os';
import { type Command, Option } from 'commander';
import { DEFAULT_KUBERNETES, refuseUnsupportedSystem } from '../../toolchain/programs.mjs';
import { addParameterOptions, listOption, pairOption } from '../arguments.ts';
import { type Sandbox, startSandbox, startSandboxOn } from '../sandbox/index.ts';
import { progress } from '../terminal.ts';
import { readInputs, type TryOptions } from '../try/inputs.ts';
import { ownCluster } from '../try/own-cluster.ts';
import { Report } from '../try/report.ts';
import type { Round } from '../try/rounds.ts';
import { runTrial } from '../try/trial.ts';

const EXAMPLES = `
Examples:
  cfn-kube try app.yaml                          create the stack, then delete it
  cfn-kube try app.yaml app-v2.yaml --diff       update it in between, and show the diff first
  cfn-kube try app.yaml -p Replicas=2 --keep     leave it up, to look around with kubectl
  cfn-kube try app.yaml --s3 charts/             serve local charts for the s3:// URLs that it names
  cfn-kube try app.yaml --existing live.yaml     rehearse the adoption of objects that are there already
  cfn-kube try cdk.out next.out                  deploy a CDK app's stacks, then its next version
  cfn-kube try app.yaml --context kind-kind      run it on your own cluster, with real pods
  cfn-kube try app.yaml --set Db.Endpoint.Address=db.internal

Nothing reaches AWS, and containers run only with --context. The exit code is 1 if a stack operation failed.`;

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function define(command: Command): void {
  addParameterOptions(command, 'a parameter; those for the cluster and the ServiceToken need none')
    .argument('<template>', "the template to create the stack from, or a CDK app's cdk.out")
    .argument('[next-version...]', 'templates, or cloud assemblies, to update it to in turn')
    .addOption(listOption('--s3 <path[=s3://url]>', "put a file, a folder or a chart folder into the sandbox's S3"))
    .addOption(
      pairOption('--set <Name=Value>', "a skipped resource's Ref (Name) or attribute (Name.Attribute), or an export"),
    )
    .addOption(pairOption('--ssm <name=value>', 'an SSM parameter that the stack reads'))
    .addOption(pairOption('--secret <name=value>', 'a made-up value for a Secrets Manager or ssm-secure reference'))
    .addOption(listOption('--with <template>', 'a stack to create first and delete last'))
    .addOption(listOption('--existing <manifests>', 'a file or a folder of objects to put into the cluster first'))
    .option(
      '--kubernetes-version <version>',
      `the API server's version: any that conda-forge has (default: ${DEFAULT_KUBERNETES})`,
    )
    .addOption(
      new Option('--context <name>', "run on this cluster of your kubeconfig, in place of the sandbox's").conflicts([
        'kubernetesVersion',
        'existing',
      ]),
    )
    .option('--allow-remote', 'let --context name a cluster that is not on this machine')
    .option(
      '--stack <name>',
      "the stack's name (default: from the file's). For cdk.out, which stacks, such as 'Prod/*'",
    )
    .option('--kms-context <value>', "encrypt the sandbox's kubeconfig with this context, whichever the template names")
    .option('--diff', 'before each update, show what it will change')
    .option('--disable-rollback', 'leave a stack that fails as it is, and retry it with the next version')
    .addOption(
      new Option('--rehearse-rollback', 'roll each update back once, and show what that leaves different').conflicts(
        'disableRollback',
      ),
    )
    .option('--keep', 'do not delete the stack: print a kubeconfig and stay up until Ctrl-C')
    .option('--logs', "show the functions' logs")
    .option('--json', 'print one JSON document at the end')
    .addHelpText('after', EXAMPLES)
    .action((first: string, later: string[], options: TryOptions) => tryTemplates([first, ...later], options));
}

async function tryTemplates(paths: string[], options: TryOptions): Promise<void> {
  const { context, allowRemote, kubernetesVersion } = options;
  if (context === undefined) refuseUnsupportedSystem();
  const inputs = await readInputs(paths, options);
  const cluster = context === undefined ? undefined : await ownCluster(context, allowRemote);
  const report = new Report(options.json === true, inputs.names);
  for (const warning of inputs.warnings) report.warn(warning);

  const stopping = new AbortController();
  const { signal } = stopping;
  const stopped = once(signal, 'abort');
  // The sandbox's cluster goes with the run. The user's own would be left with the stack's objects.
  const windUp = cluster && new AbortController();
  const onSignal = (name: NodeJS.Signals): void => {
    const isFirst = windUp && !windUp.signal.aborted;
    if (isFirst) progress('Deleting the stack, once no operation is running. Another Ctrl-C leaves its objects there');
    (isFirst ? windUp : stopping).abort(name);
  };
  for (const name of STOP_SIGNALS) process.on(name, onSignal);

  const start = async (): Promise<Sandbox> => {
    if (cluster) return startSandboxOn(cluster, signal);
    const sandbox = await startSandbox({ signal, kubernetesVersion });
    sandbox.simulateOperators();
    return sandbox;
  };

  const play = async (round: Round, keep: boolean | undefined): Promise<boolean> => {
    const purpose = inputs.rounds.length > 1 ? `, for ${round.stages.join(' and ')}` : '';
    progress(`Starting a local ${cluster ? '' : 'Kubernetes API, '}AWS endpoint and Lambda${purpose}`);
    const sandbox = await start();
    try {
      const trial = runTrial(sandbox, inputs, round, { ...options, keep }, report, windUp?.signal);
      const account = await Promise.race([trial, stopped.then(() => undefined)]);
      if (keep && !windUp) await stopped;
      await account?.stop();
      return account !== undefined;
    } finally {
      await sandbox.stop();
    }
  };

  let isFinished = false;
  for (const round of inputs.rounds) {
    isFinished = await play(round, options.keep && round === inputs.rounds.at(-1)).catch((error) => {
      if (signal.aborted) return false;
      throw error;
    });
    if (!isFinished || windUp?.signal.aborted) break;
  }
  // The interrupted stack is still waiting for answers that will never come.
  if (!isFinished) process.exit(exitCodeOf(signal));
  if (!options.keep) report.finish();
  if (windUp?.signal.aborted && !options.keep) process.exitCode = exitCodeOf(windUp.signal);
  const { failure } = report;
  if (!failure) return;
  throw new Error(`The ${failure.action} of ${failure.stack} failed (${failure.status}): ${failure.reason}`);
}

function exitCodeOf({ reason }: AbortSignal): number {
  return 128 + constants.signals[reason as NodeJS.Signals];
}
