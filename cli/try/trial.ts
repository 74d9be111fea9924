// Takes the stacks through their lives in a running sandbox.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lambdas/runtime/errors.ts';
import { diffStack } from '../diff/compare.ts';
import { sandboxCloud } from '../diff/rehearsal.ts';
import { renderText } from '../diff/render.ts';
import type { ResourceDiff } from '../diff/types.ts';
import { type Account, type Stack, type StackResult, startRunner } from '../runner/index.ts';
import { type Aws, defaultFunctions, type Lambda, type LogLine, type Sandbox } from '../sandbox/index.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import type { Template } from '../template/template.ts';
import { progress, warn } from '../terminal.ts';
import type { Inputs, StackInput, TryOptions } from './inputs.ts';
import { findLeftovers, type Leftover, listEverything } from './leftovers.ts';
import type { Action, Report } from './report.ts';
import { seedValues } from './seed.ts';
import { Storage } from './storage.ts';
import { impliedParameter, withSandboxAccess } from './wiring.ts';

/** How long a cancelled Create gets to end, and the garbage collector to catch up, before leftovers are counted. */
const LATE_WORK_MS = 20_000;
const COLLECTOR_MS = 2000;
/** Each invocation is a process, and a template may have 500 resources. */
const MOST_PROCESSES = 32;

interface Trial {
  aws: Aws;
  account: Account;
  options: TryOptions;
  report: Report;
}

export async function runTrial(
  sandbox: Sandbox,
  inputs: Inputs,
  options: TryOptions,
  report: Report,
): Promise<Account> {
  const onLog = ({ functionName, text }: LogLine): void => progress(`[${functionName}] ${text}`);
  const aws = await sandbox.startAws({ concurrency: MOST_PROCESSES, onLog: options.logs ? onLog : undefined });
  const storage = new Storage(sandbox, inputs.folders, options.kmsContext);
  const warned = new Set<string>();
  const account = await startRunner(aws, {
    values: new Map(Object.entries(options.set ?? {})),
    parameterFallback: impliedParameter,
    async adapt(definition, properties) {
      const adapted = withSandboxAccess(definition, properties);
      if (!isKubernetesType(definition.type)) return adapted;
      if (options.keep) answerTo(aws.lambda, String(properties.ServiceToken));
      await storage.provideFor(adapted);
      return adapted;
    },
    onEvent: (event) => report.event(event),
    onWarning(message) {
      if (!warned.has(message)) warn(message);
      warned.add(message);
    },
  });
  try {
    for (const source of inputs.files) {
      const urls = await storage.add(source);
      progress(`Put ${source.path} into S3: ${urls.slice(0, 3).join(', ')}${urls.length > 3 ? ', ...' : ''}`);
    }
    await seedValues(aws, account, inputs, options);
    const before = await listEverything(sandbox.kube);
    const trial = { aws, account, options, report };
    const stacks: Stack[] = [];
    for (const input of inputs.stacks) if (!report.failure) stacks.unshift(await deploy(trial, input));
    if (options.keep) {
      report.finish({ kubeconfig: sandbox.description.kubeconfigFile, env: aws.env, tools: sandbox.description.bin });
      return account;
    }
    for (const stack of stacks.filter(({ resources }) => resources.size > 0)) {
      await perform(trial, 'delete', stack, undefined, () => stack.delete());
    }
    await Promise.race([aws.lambda.idle(), sleep(LATE_WORK_MS, undefined, { ref: false })]);
    const retained = account.stacks.flatMap((stack) => stack.retained);
    report.finish({
      leftovers: await onceCollected(() => findLeftovers(sandbox.kube, before, retained)),
    });
    return account;
  } catch (error) {
    await account.stop();
    throw error;
  }
}

/** Lets `cfn-kube diff` in another shell reach the gateway by the name that the template gives it. */
function answerTo(lambda: Lambda, serviceToken: string): void {
  const name = serviceToken.replace(/^.*:function:/, '').replace(/:.*/, '');
  if (!defaultFunctions().some((own) => own.name === name)) lambda.define({ ...lambda.definitionOf('gateway'), name });
}

async function deploy(trial: Trial, { name, versions: [first, ...later] }: StackInput): Promise<Stack> {
  const stack = trial.account.stack(name);
  const { parameter } = trial.options;
  if (first) await perform(trial, 'create', stack, first, () => stack.create(first, parameter));
  for (const template of later) {
    if (!/^(CREATE|UPDATE).*_COMPLETE$/.test(stack.status)) break;
    const diff = trial.options.diff ? await showDiff(trial, stack, template) : undefined;
    await perform(trial, 'update', stack, template, async () => ({
      ...(await stack.update(template, parameter)),
      diff,
    }));
  }
  return stack;
}

/** A diff that fails is only a warning: the update that follows shows how the stack takes it. */
async function showDiff(
  { aws, account, options, report }: Trial,
  stack: Stack,
  template: Template,
): Promise<ResourceDiff[] | undefined> {
  report.begin('diff', stack.name, template);
  try {
    const comparison = await diffStack(sandboxCloud(aws, account), template, {
      stack: stack.name,
      parameters: options.parameter,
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
): Promise<void> {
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
}

async function onceCollected(look: () => Promise<Leftover[]>): Promise<Leftover[]> {
  const leftovers = await look();
  return leftovers.every(({ kept }) => kept) ? leftovers : sleep(COLLECTOR_MS).then(look);
}
