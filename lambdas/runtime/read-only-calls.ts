// The `plan` and `status` calls: runs the resource's own, and masks what it returns.
import { type FieldChange, type PlanCall, type PlanResult, SECRET_VALUE } from '../contract/plan.ts';
import type { StatusResult } from '../contract/status.ts';
import { FieldBudget } from './field-budget.ts';
import type { Log } from './log.ts';
import type { InvocationContext } from './protocol.ts';
import type { ResourceType, Step } from './resource.ts';

type AnyStep = Step<Record<string, unknown>>;

export async function runPlan(resource: ResourceType, step: AnyStep, mode: PlanCall['Plan']): Promise<PlanResult> {
  if (!resource.plan) return { status: 'planned', changes: [], attributes: {} };
  const warnings = new Set<string>();
  const warn: Log['warn'] = (message, details) => {
    warnings.add(message);
    step.log.warn(message, details);
  };
  const { changes, attributes, ...rest } = await resource.plan({ ...step, log: { ...step.log, warn } }, mode);
  const budget = new FieldBudget();
  for (const change of changes) budget.add(change);
  const isSecret = (text: string | undefined): boolean => text !== undefined && step.redactor.reveals(text);
  // One side's being secret means that the other once was, or will be.
  const masked = (field: FieldChange): FieldChange =>
    isSecret(field.before) || isSecret(field.after)
      ? { ...field, before: field.before && SECRET_VALUE, after: field.after && SECRET_VALUE }
      : field;
  return {
    status: 'planned',
    ...rest,
    warnings: warnings.size > 0 ? [...warnings].map((warning) => step.redactor.redact(warning)) : undefined,
    attributes: Object.fromEntries(Object.entries(attributes).filter(([, value]) => !isSecret(value))),
    changes: changes.map((change) => ({
      ...change,
      note: change.note && step.redactor.redact(change.note),
      fields: change.fields.map(masked),
    })),
  };
}

export async function runStatus(
  resource: ResourceType,
  step: AnyStep,
  context: InvocationContext,
): Promise<StatusResult> {
  const report = (await resource.status?.(step)) ?? { objects: [], waitingFor: [] };
  const redact = (text: string | undefined): string | undefined => text && step.redactor.redact(text);
  const objects = report.objects.map((one) => ({
    ...one,
    reason: redact(one.reason),
    diagnosis: redact(one.diagnosis),
  }));
  return {
    status: 'planned',
    report: { ...report, objects },
    logGroups: context.logGroupName ? [context.logGroupName] : [],
  };
}
