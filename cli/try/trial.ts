// Takes the stacks through their lives in a running sandbox.
import { once } from 'node:events';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lambdas/runtime/errors.ts';
import { diffStack } from '../diff/compare.ts';
import { renderText } from '../diff/render.ts';
import type { ResourceDiff } from '../diff/types.ts';
import { type Account, type Stack, type StackResult, startRunner } from '../runner/index.ts';
import { addEksObjects } from '../sandbox/cluster/eks-objects.ts';
import { type Aws, FUNCTION_NAMES, type KubeApi, type Lambda, type LogLine, type Sandbox } from '../sandbox/index.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import type { Template } from '../template/template.ts';
import { progress, warn } from '../terminal.ts';
import { clusterWarnings } from './clusters.ts';
import { differencesOf } from './differences.ts';
import { applyExisting } from './existing.ts';
import { showLogLine } from './function-logs.ts';
import type { Inputs, TryOptions } from './inputs.ts';
import { type Aftermath, findAftermath, listEverything } from './leftovers.ts';
import { OwnSecrets } from './own-secrets.ts';
import type { Action, Report } from './report.ts';
import type { Round, StackInput } from './rounds.ts';
import { sandboxCloud } from './sandbox-cloud.ts';
import { seedValues } from './seed.ts';
import { Storage } from './storage.ts';
import { impliedParameter, withSandboxAccess } from './wiring.ts';

/** How long a cancelled Create gets to end, and the garbage collector to catch up, before leftovers are counted. */
const LATE_WORK_MS = 20_000;
const COLLECTOR_MS = 2000;
/** Each invocation is a process, and a template may have 500 resources. */
const MOST_PROCESSES = 32;

interface Trial {
  kube: KubeApi;
  aws: Aws;
  account: Account;
  options: TryOptions;
  report: Report;
  windUp?: AbortSignal;
}

/**
 * Gives the account, which stays up for `--keep` until it is stopped. On a cluster that outlives the run, `windUp` ends
 * that wait and the deployments, and the stacks are then deleted.
 */
export async function runTrial(
  sandbox: Sandbox,
  inputs: Inputs,
  round: Round,
  options: TryOptions,
  report: Report,
  windUp?: AbortSignal,
): Promise<Account> {
  const trial = { ...(await startTrial(sandbox, inputs, options, report)), windUp };
  const { aws, account } = trial;
  try {
    const { kubernetesVersion } = sandbox.description;
    for (const warning of clusterWarnings(inputs.resources, kubernetesVersion)) report.warn(warning);
    if (options.context === undefined) await addEksObjects(sandbox.kube, kubernetesVersion);
    await applyExisting(sandbox, inputs.existing);
    await seedValues(aws, account, inputs, options);
    const before = await listEverything(sandbox.kube);
    const stacks = await deployAll(trial, inputs.supporting, round);
    if (options.keep) {
      report.keep({ kubeconfig: sandbox.description.kubeconfigFile, env: aws.env, tools: sandbox.description.bin });
      if (!windUp) return account;
      if (!windUp.aborted) await once(windUp, 'abort');
    }
    for (const stack of stacks.toReversed().filter(({ resources }) => resources.size > 0)) {
      await perform(trial, 'delete', stack, undefined, () => stack.delete());
    }
    await Promise.race([aws.lambda.idle(), sleep(LATE_WORK_MS, undefined, { ref: false })]);
    const retained = account.stacks.flatMap((stack) => stack.retained);
    report.aftermath(await onceCollected(() => findAftermath(sandbox.kube, before, retained)));
    return account;
  } catch (error) {
    await account.stop();
    throw error;
  }
}

async function startTrial(sandbox: Sandbox, inputs: Inputs, options: TryOptions, report: Report): Promise<Trial> {
  const folders = [...new Set(inputs.templates.map(({ source }) => dirname(source.name)))];
  const storage = new Storage(sandbox, folders, options.kmsContext);
  for (const source of inputs.files) {
    const urls = await storage.add(source);
    progress(`Put ${source.path} into S3: ${urls.slice(0, 3).join(', ')}${urls.length > 3 ? ', ...' : ''}`);
  }
  const onLog = ({ functionName, text }: LogLine): void => {
    if (options.logs) progress(`[${functionName}] ${text}`);
    showLogLine(text, account, report);
  };
  const aws = await sandbox.startAws({ concurrency: MOST_PROCESSES, onLog });
  const secrets = new OwnSecrets(options.secret);
  aws.serve('secretsmanager', secrets.serve);
  const account = await startRunner(aws, {
    values: new Map(Object.entries(options.set ?? {})),
    parameterFallback: impliedParameter,
    disableRollback: options.disableRollback,
    async adapt(definition, properties) {
      secrets.notice(definition, properties);
      if (!isKubernetesType(definition.type)) return properties;
      if (options.keep) answerTo(aws.lambda, String(properties.ServiceToken));
      return storage.provideFor(withSandboxAccess(definition, properties));
    },
    onEvent: (event) => report.event(event),
    onWarning: (message) => report.warn(message),
  });
  return { kube: sandbox.kube, aws, account, options, report };
}

/** Lets `cfn-kube diff` in another shell reach the gateway by the name that the template gives it. */
function answerTo(lambda: Lambda, serviceToken: string): void {
  const name = serviceToken.replace(/^.*:function:/, '').replace(/:.*/, '');
  if (!FUNCTION_NAMES.includes(name)) lambda.define({ ...lambda.definitionOf('gateway'), name });
}

/** Gives the stacks, each after those that it may need. A version stops at its first failure, as `cdk deploy` does. */
async function deployAll(
  trial: Trial,
  supporting: StackInput[],
  { versions: [first = [], ...later] }: Round,
): Promise<Stack[]> {
  let stacks: Stack[] = [];
  const deployInTurn = async (inputs: StackInput[]): Promise<boolean> => {
    const deployed = stacks.slice(0, supporting.length);
    let succeeded = true;
    for (const input of inputs) {
      if (trial.windUp?.aborted) break;
      const stack = stacks.find(({ name }) => name === input.name) ?? trial.account.stack(input.name);
      deployed.push(stack);
      succeeded = await deploy(trial, stack, input);
      if (!succeeded) break;
    }
    // One that this version has dropped may still use the others, so it goes last.
    stacks = [...new Set([...deployed, ...stacks])];
    return succeeded;
  };
  const awaitsRetry = (): boolean => stacks.slice(supporting.length).some(({ status }) => status === 'CREATE_FAILED');
  if (!(await deployInTurn([...supporting, ...first])) && !awaitsRetry()) return stacks;
  for (const version of later) {
    if (stacks.some(({ status }) => status.endsWith('ROLLBACK_FAILED'))) break;
    await deployInTurn(version);
    // The CDK deletes a stack whose create was rolled back, and tries again.
    stacks = stacks.filter(({ status }) => status !== 'ROLLBACK_COMPLETE');
  }
  return stacks;
}

async function deploy(trial: Trial, stack: Stack, input: StackInput): Promise<boolean> {
  const { template, parameters } = input;
  if (stack.status === 'REVIEW_IN_PROGRESS') {
    return perform(trial, 'create', stack, template, () => stack.create(template, parameters));
  }
  const diff = trial.options.diff ? await showDiff(trial, input) : undefined;
  if (trial.options.rehearseRollback && !(await rehearseRollback(trial, stack, input))) return false;
  return perform(trial, 'update', stack, template, async () => ({
    ...(await stack.update(template, parameters)),
    diff,
  }));
}

async function rehearseRollback(trial: Trial, stack: Stack, { template, parameters }: StackInput): Promise<boolean> {
  const before = await listEverything(trial.kube);
  return perform(trial, 'rollback', stack, template, async () => ({
    ...(await stack.rehearseRollback(template, parameters)),
    differences: differencesOf(before, await listEverything(trial.kube)),
  }));
}

/** A diff that fails is only a warning: the update that follows shows how the stack takes it. */
async function showDiff(
  { aws, account, report }: Trial,
  { name, template, parameters }: StackInput,
): Promise<ResourceDiff[] | undefined> {
  report.begin('diff', name, template);
  try {
    const comparison = await diffStack(sandboxCloud(aws, account), template, {
      stack: name,
      parameters,
      secrets: account.hidden,
    });
    report.line(renderText(comparison, report.colors));
    return comparison.resources;
  } catch (error) {
    warn(`No diff: ${account.mask(messageOf(error))}`);
    return undefined;
  }
}

async function perform(
  { report }: Trial,
  action: Action,
  stack: Stack,
  template: Template | undefined,
  work: () => Promise<StackResult>,
): Promise<boolean> {
  report.begin(action, stack.name, template);
  const result = await work().catch((error): StackResult => {
    const reason = stack.account.mask(messageOf(error));
    stack.announce(
      { logicalId: stack.name, type: 'AWS::CloudFormation::Stack' },
      `${action.toUpperCase()}_FAILED`,
      reason,
    );
    return { succeeded: false, status: stack.status, reason, outputs: stack.shownOutputs };
  });
  report.end({ action, stack: stack.name, template: template?.source.name, ...result });
  return result.succeeded;
}

async function onceCollected(look: () => Promise<Aftermath>): Promise<Aftermath> {
  const aftermath = await look();
  return aftermath.leftovers.every(({ kept }) => kept) ? aftermath : sleep(COLLECTOR_MS).then(look);
}
