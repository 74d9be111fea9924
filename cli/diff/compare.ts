import { NOT_KNOWN_YET, type ObjectChange } from '../../lambdas/contract/plan.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { referencesIn } from '../template/references.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import type { Template } from '../template/template.ts';
import { asGetTemplateGivesIt, Deployed } from './deployed.ts';
import { Findings } from './findings.ts';
import { Forecast } from './forecast.ts';
import type { Cloud, Comparison } from './types.ts';

export interface CompareOptions {
  stack: string;
  parameters?: Record<string, string>;
  onProgress?(message: string): void;
  onWarning?(message: string): void;
}

/** What deploying the template would do. */
export async function diffStack(cloud: Cloud, template: Template, options: CompareOptions): Promise<Comparison> {
  const deployed = await open(cloud, options, template);
  const findings = new Findings((resource) => options.onProgress?.(`Planning ${resource}`));
  for (const value of cloud.rehearsal?.noEchoValues ?? []) findings.noEcho.add(value);
  await (await Forecast.of(deployed, template, new Map(Object.entries(options.parameters ?? {})), findings)).run();
  return { mode: 'diff', stack: options.stack, resources: findings.result() };
}

/** How the cluster differs from the deployed template. */
export async function driftOf(cloud: Cloud, options: CompareOptions): Promise<Comparison> {
  const findings = new Findings((resource) => options.onProgress?.(`Checking ${resource}`));
  await findDrift(await open(cloud, options), findings);
  return { mode: 'drift', stack: options.stack, resources: findings.result() };
}

async function open(
  cloud: Cloud,
  { stack: name, parameters = {}, onWarning }: CompareOptions,
  next?: Template,
): Promise<Deployed> {
  const stack = await cloud.stack(name);
  if (!/^(CREATE|UPDATE|IMPORT)\w*_COMPLETE$/.test(stack.status)) {
    onWarning?.(`${name} is ${stack.status}, so the cluster may not match its template`);
  }
  // In a diff a given NoEcho value may be a new one, so it says nothing of the deployed one, unless a condition needs it.
  const decisive = new Set(referencesIn(stack.template.body.Conditions).map((reference) => reference.name));
  return new Deployed(cloud, stack, new Map(Object.entries(parameters).filter(([key]) => !next || decisive.has(key))));
}

async function findDrift(deployed: Deployed, findings: Findings): Promise<void> {
  for (const value of deployed.noEchoValues) findings.noEcho.add(value);
  await Promise.all(
    deployed.definitions.map(async (definition) => {
      const { logicalId, type } = definition;
      if (type === NESTED_STACK) await findDrift(await deployed.child(logicalId), findings.inside(logicalId));
      if (!isKubernetesType(type)) return;
      await findings.record(definition, undefined, async (finding) => {
        const plan = await deployed.drift(logicalId);
        finding.isTentative = true;
        finding.add({ ...plan, changes: plan.changes.flatMap(provenPart) }, await deployed.properties(logicalId));
      });
    }),
  );
}

/** A field whose intended value we cannot know has not been shown to differ. */
function provenPart(change: ObjectChange): ObjectChange[] {
  const fields = change.fields.filter(
    ({ before, after = '' }) =>
      before !== NOT_KNOWN_YET && !(before?.includes('?') && before === asGetTemplateGivesIt(after)),
  );
  return change.action === 'change' && fields.length === 0 && change.fields.length > 0 ? [] : [{ ...change, fields }];
}
