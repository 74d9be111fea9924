// What the functions log that the user needs while a stack runs: warnings, and what a long wait is for.
import { isJsonObject, type JsonObject } from '../../lambdas/contract/json.ts';
import type { Account } from '../runner/index.ts';
import type { Report } from './report.ts';

export function showLogLine(text: string, account: Account, report: Report): void {
  const { level, message, stack: stackName, resource, waiting, names } = entryOf(text);
  const stack = account.stacks.findLast(({ name }) => name === stackName);
  if (!stack || typeof message !== 'string') return;
  const subject = { stack: stack.path, logicalId: String(resource) };
  if (waiting) report.waiting(subject, account.mask(message));
  // `names` are unknown properties, which the checks have named already, with their lines.
  else if (level === 'WARN' && !names) report.warn(`${subject.logicalId}: ${account.mask(message)}`);
}

/** The runtime prints lines of its own, which are not JSON. */
function entryOf(text: string): JsonObject {
  try {
    const entry: unknown = JSON.parse(text);
    return isJsonObject(entry) ? entry : {};
  } catch {
    return {};
  }
}
