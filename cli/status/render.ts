import type { ObjectHealth } from '../../lambdas/contract/status.ts';
import { type Colors, oneLine } from '../terminal.ts';
import { isUnhealthy, type ResourceStatus, type StackStatus } from './collect.ts';

const WAITS_NAMED = 10;

export function renderStatus(status: StackStatus, colors: Colors): string {
  const { stack, resources, kept, selectors, logGroups } = status;
  const { bold } = colors;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[bold(title), ...lines.map((line) => `  ${oneLine(line)}`)].join('\n')] : [];
  return [
    bold(oneLine(`${stack}: ${status.status}`)),
    ...resources.map((resource) => resourceLines(resource, colors).join('\n')),
    ...section(
      'Kept',
      kept.map(({ object, resource, why }) => `${object}, by ${resource}: ${why}`),
    ),
    ...section(
      'Objects of manifests',
      selectors.map((selector) => `kubectl get all,configmaps -A -l ${selector}`),
    ),
    ...section(
      'Logs',
      logGroups.map((group) => `aws logs tail '${group}' --since 1h`),
    ),
    bold(summaryOf(status)),
  ].join('\n\n');
}

function resourceLines(resourceStatus: ResourceStatus, colors: Colors): string[] {
  const { resource, type, status, reason, objects, waitingFor = [], pending, inventory, error } = resourceStatus;
  const more = waitingFor.length > WAITS_NAMED ? [`${waitingFor.length - WAITS_NAMED} more`] : [];
  return [
    colors.bold(oneLine(`${resource} (${type}): ${status}`)),
    ...(reason ? [`  ${oneLine(reason)}`] : []),
    ...(error ? [colors.red(`  error: ${oneLine(error)}`)] : []),
    ...(inventory && status === 'DELETE_FAILED' ? [`  Its inventory is ${oneLine(inventory)}`] : []),
    ...objects.map((object) => objectLine(object, colors)),
    ...(pending?.objects ?? []).map(
      (object) => `  ${colors.yellow('pending'.padEnd(8))} ${oneLine(object)} (to be pruned)`,
    ),
    ...(pending?.failure ? [colors.red(`  pruning failed: ${oneLine(pending.failure)}`)] : []),
    ...[...waitingFor.slice(0, WAITS_NAMED), ...more].map((wait) => colors.yellow(`  waiting: ${oneLine(wait)}`)),
  ];
}

function objectLine({ object, health, reason, diagnosis, exempt }: ObjectHealth, colors: Colors): string {
  const paint = { ready: colors.green, unready: colors.yellow, failed: colors.red, missing: colors.red }[health];
  const text = `${object}${reason ? ` (${reason})` : ''}${exempt ? ', not waited for' : ''}${diagnosis ? `: ${diagnosis}` : ''}`;
  return `  ${paint(health.padEnd(8))} ${oneLine(text)}`;
}

function summaryOf({ status, healthy, resources }: StackStatus): string {
  const objects = resources.flatMap((resource) => resource.objects);
  const unwell = objects.filter(isUnhealthy).length;
  const unread = resources.filter(({ error }) => error).length;
  if (healthy) return `Healthy: ${objects.length} ${objects.length === 1 ? 'object' : 'objects'}.`;
  const faults = [
    ...(unwell > 0 ? [`${unwell} of ${objects.length} objects`] : []),
    ...(resources.some(({ pending }) => pending?.failure) ? ['pruning has failed'] : []),
    ...(unread > 0 ? [`${unread} of ${resources.length} resources could not be read`] : []),
  ];
  return `Not healthy: ${faults.join(', and ') || `the stack is ${status}`}.`;
}
