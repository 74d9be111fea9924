// The `plan` and `status` calls: runs the resource's own, and masks what it returns.
import type { Plan, PlanCall, PlanResult } from '../contract/plan.ts';
import type { StatusResult } from '../contract/status.ts';
import { FieldBudget } from './field-budget.ts';
import type { Log } from './log.ts';
import type { InvocationContext } from './protocol.ts';
import type { ResourceType, Step } from './resource.ts';

type AnyStep = Step<Record<string, unknown>>;

export async function runPlan(resource: ResourceType, step: AnyStep, mode: PlanCall['Plan']): Promise<PlanResult> {
  const { plan: planOf } = resource;
  if (!planOf) return { status: 'planned', changes: [], attributes: {} };
  const warnings = new Set<string>();
  const warn: Log['warn'] = (message, details) => {
    warnings.add(message);
    step.log.warn(message, details);
  };
  const make = (): Promise<Plan> => planOf({ ...step, log: { ...step.log, warn } }, mode);
  const { attributes, ...plan } = await (step.readOnly?.plan(make) ?? make());
  const { redactor } = step;
  const masked = redactor.redactAll({ ...plan, ...(warnings.size > 0 && { warnings: [...warnings] }) });
  const budget = new FieldBudget();
  for (const change of masked.changes) budget.add(change);
  return {
    status: 'planned',
    ...masked,
    // Other resources are planned with these, so each is exact or left out.
    attributes: Object.fromEntries(Object.entries(attributes).filter(([, value]) => !redactor.reveals(value))),
  };
}

export async function runStatus(
  resource: ResourceType,
  step: AnyStep,
  context: InvocationContext,
): Promise<StatusResult> {
  const report = (await resource.status?.(step)) ?? { objects: [], waitingFor: [] };
  return {
    status: 'planned',
    report: step.redactor.redactAll(report),
    logGroups: context.logGroupName ? [context.logGroupName] : [],
  };
}
