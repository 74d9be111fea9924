// A resource's properties against its contract, where some values are not known yet.

import type { Contract } from '../../lambdas/contract/fields.ts';
import { type JsonObject, stringsIn } from '../../lambdas/contract/json.ts';
import { UNKNOWN_VALUE } from '../../lambdas/contract/plan.ts';
import { validate } from '../../lambdas/contract/validate.ts';
import { valueAt } from '../../lambdas/kube/fields.ts';
import { messageOf } from '../../lambdas/runtime/errors.ts';
import { serviceTimeoutOf } from '../template/resource-settings.ts';
import { holdsStandIn, withoutOrigins } from '../template/stand-ins.ts';
import type { Complaint } from './problem.ts';

/** Whether the deployment may put something else in a part of this value. */
export function isOpen(value: unknown): boolean {
  return holdsStandIn(value) || [...stringsIn(value)].some((text) => text.includes('{{resolve:ssm:'));
}

export function checkProperties(contract: Contract, type: string, given: JsonObject): Complaint[] {
  const { problems, paths, ignored, properties } = validate({ ...contract, rules: [] }, given);
  const complaints = problems.flatMap((message): Complaint[] => {
    const path = paths.get(message) ?? [];
    const [name = ''] = path;
    if (Object.hasOwn(contract.properties, name) && isOpen(valueAt(given, path))) return [];
    return [{ severity: 'refusal', message, path: given[name] ? path : undefined }];
  });
  const refuse = (message: string, path?: string[]): void =>
    void complaints.push({ severity: 'refusal', message, path });
  if (complaints.length === 0) for (const message of brokenRules(contract, given, properties)) refuse(message);
  if (!given.ServiceToken) refuse('ServiceToken is required');
  try {
    if (!isOpen(given.ServiceTimeout)) serviceTimeoutOf(given);
  } catch (error) {
    refuse(messageOf(error), ['ServiceTimeout']);
  }
  for (const name of ignored) {
    complaints.push({
      severity: 'warning',
      message: `${name} is not a property of ${type}, and is ignored`,
      path: [name],
    });
  }
  return complaints;
}

/** A value that is wholly unknown may turn out blank. A rule is surely broken only if it is broken either way. */
function brokenRules({ rules = [] }: Contract, given: JsonObject, parsed: Record<string, unknown>): string[] {
  const open = Object.entries(given).filter(([, value]) => isOpen(value));
  const filled = { ...parsed, ...Object.fromEntries(open.map(([name, value]) => [name, parsed[name] ?? value])) };
  const blanks = open.filter(([, value]) => withoutOrigins(value ?? '') === UNKNOWN_VALUE);
  const blank = { ...filled, ...Object.fromEntries(blanks.map(([name]) => [name, undefined])) };
  return rules.flatMap((rule) => (rule(blank) && rule(filled)) || []);
}
