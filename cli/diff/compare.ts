import { NOT_KNOWN_YET, UNKNOWN_VALUE } from '../../lambdas/contract/plan.ts';
import { isKubernetesType } from '../runner/account.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { referencesIn } from '../template/references.ts';
import type { Template } from '../template/template.ts';
import { Deployed } from './deployed.ts';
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
  await (await Forecast.of(deployed, template, new Map(Object.entries(options.parameters ?? {})), findings)).run();
  return { mode: 'diff', stack: options.stack, resources: findings.result() };
}

/** How the cluster differs from the deployed template. */
export async function driftOf(cloud: Cloud, options: CompareOptions): Promise<Comparison> {
  const findings = new Findings((resource) => options.onProgress?.(`Checking ${resource}`));
  await findDrift(await open(cloud, options), findings, options.parameters ?? {});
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

async function findDrift(deployed: Deployed, findings: Findings, given: Record<string, string>): Promise<void> {
  const { template, parameters } = deployed.stack;
  for (const name of template.parameters.keys()) if (!parameters.has(name)) findings.hide(given[name] ?? UNKNOWN_VALUE);
  await Promise.all(
    deployed.definitions.map(async (definition) => {
      const { logicalId, type } = definition;
      if (type === NESTED_STACK) await findDrift(await deployed.child(logicalId), findings.inside(logicalId), given);
      if (!isKubernetesType(type)) return;
      await findings.record(definition, undefined, async (finding) => {
        // A field whose intended value we cannot know has not been shown to differ.
        finding.changes = (await deployed.drift(logicalId)).changes.flatMap((change) => {
          const fields = change.fields.filter(({ before }) => before !== NOT_KNOWN_YET);
          return change.action === 'change' && fields.length === 0 && change.fields.length > 0
            ? []
            : [{ ...change, fields }];
        });
        finding.isVoid = finding.changes.length === 0;
      });
    }),
  );
}
