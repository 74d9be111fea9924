import type { ObjectChange } from '../../lambdas/contract/plan.ts';
import { Deployed } from '../stack/deployed.ts';
import { emptyStack } from '../stack/empty-stack.ts';
import { NoSuchStack } from '../stack/failures.ts';
import type { Cloud, OtherStacks } from '../stack/types.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { referencesIn } from '../template/references.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import type { Template } from '../template/template.ts';
import { Findings } from './findings.ts';
import { Forecast } from './forecast.ts';
import type { Handovers } from './handovers.ts';
import { provenPart } from './steady.ts';
import type { Comparison } from './types.ts';

export interface CompareOptions {
  stack: string;
  parameters?: Record<string, string>;
  /** Values to mask, beside those of the stack's NoEcho parameters. */
  secrets?: Iterable<string>;
  onProgress?(message: string): void;
  onWarning?(message: string): void;
}

/** What deploying the template would do. */
export async function diffStack(cloud: Cloud, template: Template, options: CompareOptions): Promise<Comparison> {
  const diff = await prepareDiff(cloud, template, options);
  await diff.run();
  return diff.result();
}

export interface PreparedDiff {
  /** It plans only what it is asked about, until `run`. */
  forecast: Forecast;
  run(earlierChanges?: ObjectChange[]): Promise<void>;
  result(): Comparison;
}

export async function prepareDiff(
  cloud: Cloud,
  template: Template,
  options: CompareOptions,
  app?: { otherStacks: OtherStacks; handovers: Handovers },
): Promise<PreparedDiff> {
  const { stack, parameters = {}, onProgress } = options;
  const deployed = await openStack(cloud, options, template).catch(async (error) => {
    // An id stands for one stack, which cannot come back.
    if (!(error instanceof NoSuchStack) || stack.startsWith('arn:')) throw error;
    return new Deployed(cloud, emptyStack(await cloud.newStackId(stack)));
  });
  const findings = new Findings((resource) => onProgress?.(`Planning ${resource}`), app?.handovers);
  for (const value of options.secrets ?? []) findings.noEcho.add(value);
  const forecast = await Forecast.of(
    deployed,
    template,
    new Map(Object.entries(parameters)),
    findings,
    app?.otherStacks,
  );
  return {
    forecast,
    async run(earlierChanges = []) {
      findings.earlierChanges.push(...earlierChanges);
      await forecast.run();
      if (findings.assumed.size === 0) return;
      const names = [...findings.assumed].join(', ');
      options.onWarning?.(
        `CloudFormation hides the deployed ${names}. A change shows only in fields that are wholly known`,
      );
    },
    result() {
      const newStacks = deployed.stack.template.resources.size === 0 ? [stack] : undefined;
      return { mode: 'diff', stack, newStacks, notCompared: findings.notCompared(), resources: findings.result() };
    },
  };
}

/** How the cluster differs from the deployed template. */
export async function driftOf(cloud: Cloud, options: CompareOptions): Promise<Comparison> {
  const findings = new Findings((resource) => options.onProgress?.(`Checking ${resource}`));
  await findDrift(await openStack(cloud, options), findings);
  return { mode: 'drift', stack: options.stack, notCompared: findings.notCompared(), resources: findings.result() };
}

async function openStack(
  cloud: Cloud,
  { stack: name, parameters = {}, onWarning }: CompareOptions,
  next?: Template,
): Promise<Deployed> {
  const stack = await cloud.stack(name);
  if (!/^(CREATE|UPDATE|IMPORT)\w*_COMPLETE$|^REVIEW/.test(stack.status)) {
    onWarning?.(`${name} is ${stack.status}, so the cluster may not match its template`);
  }
  // In a diff a given NoEcho value may be a new one, so it says nothing of the deployed one, unless a condition needs it.
  const decisive = new Set(referencesIn(stack.template.body.Conditions).map((reference) => reference.name));
  return new Deployed(cloud, stack, new Map(Object.entries(parameters).filter(([key]) => !next || decisive.has(key))));
}

async function findDrift(deployed: Deployed, findings: Findings): Promise<void> {
  for (const value of deployed.noEchoValues) findings.noEcho.addDeployed(value);
  await Promise.all(
    deployed.definitions.map(async (definition) => {
      const { logicalId, type } = definition;
      if (type === NESTED_STACK) await findDrift(await deployed.child(logicalId), findings.inside(logicalId));
      if (!isKubernetesType(type)) return;
      await findings.record(definition, undefined, async (finding) => {
        const plan = await deployed.drift(logicalId);
        finding.isTentative = true;
        finding.deployedProperties = await deployed.properties(logicalId);
        finding.add({ ...plan, changes: provenPart(plan.changes, 'before') }, finding.deployedProperties);
      });
    }),
  );
}
