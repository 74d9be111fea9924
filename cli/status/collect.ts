// Asks the provider about each Kubernetes resource of a stack and its nested stacks.
import { stackName } from '../../lambdas/contract/request.ts';
import type { KeptObject, ObjectHealth, ResourceReport } from '../../lambdas/contract/status.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { Deployed } from '../stack/deployed.ts';
import { NoEchoValues } from '../stack/no-echo.ts';
import type { Cloud } from '../stack/types.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { isKubernetesType } from '../template/resource-types.ts';

export interface ResourceStatus {
  /** The logical id, after those of the nested stacks that hold it. */
  resource: string;
  type: string;
  /** As CloudFormation has them. */
  status: string;
  reason?: string;
  objects: ObjectHealth[];
  /** Only while an operation on it runs. */
  waitingFor?: string[];
  pending?: ResourceReport['pending'];
  inventory?: string;
  error?: string;
}

export interface StackStatus {
  stack: string;
  status: string;
  healthy: boolean;
  resources: ResourceStatus[];
  kept: KeptObject[];
  /** For `kubectl get -l`: one for each stack that has manifests. */
  selectors: string[];
  logGroups: string[];
}

type Collected = Pick<StackStatus, 'resources' | 'kept' | 'selectors' | 'logGroups'>;

const BROKEN_STACK = /_FAILED$|^ROLLBACK_COMPLETE$/;

export async function statusOf(
  cloud: Cloud,
  name: string,
  parameters: Record<string, string> = {},
): Promise<StackStatus> {
  const stack = await cloud.stack(name);
  const found: Collected = { resources: [], kept: [], selectors: [], logGroups: [] };
  const noEcho = new NoEchoValues();
  await visit(new Deployed(cloud, stack, new Map(Object.entries(parameters))), '', found, noEcho);

  const resources = found.resources.sort((a, b) => a.resource.localeCompare(b.resource));
  const isWell = ({ error, objects, pending }: ResourceStatus): boolean =>
    !error && !pending?.failure && !objects.some(isUnhealthy);
  return noEcho.redactAll({
    stack: stackName(stack.id),
    status: stack.status,
    healthy: !BROKEN_STACK.test(stack.status) && resources.every(isWell),
    resources,
    kept: [...new Map(found.kept.map((kept) => [`${kept.resource} ${kept.object}`, kept])).values()],
    selectors: [...new Set(found.selectors)].sort(),
    logGroups: [...new Set(found.logGroups)].sort(),
  });
}

export function isUnhealthy({ health, exempt }: ObjectHealth): boolean {
  return health !== 'ready' && !exempt;
}

async function visit(deployed: Deployed, path: string, found: Collected, noEcho: NoEchoValues): Promise<void> {
  const { statuses, physicalIds } = deployed.stack;
  for (const value of deployed.noEchoValues) noEcho.add(value);
  const visitResource = async (logicalId: string, entry: ResourceStatus): Promise<void> => {
    if (entry.type === NESTED_STACK && physicalIds.has(logicalId))
      return visit(await deployed.child(logicalId), `${entry.resource}/`, found, noEcho);
    if (!isKubernetesType(entry.type)) return;
    const { report, logGroups } = await deployed.status(logicalId, entry.type);
    entry.inventory = report.inventory;
    entry.objects = report.objects;
    entry.pending = report.pending;
    if (entry.status.endsWith('_IN_PROGRESS')) entry.waitingFor = report.waitingFor;
    found.kept.push(...(report.kept ?? []).map((kept) => ({ ...kept, resource: path + kept.resource })));
    found.selectors.push(...(report.selector ? [report.selector] : []));
    found.logGroups.push(...logGroups);
  };

  await Promise.all(
    [...statuses].map(async ([logicalId, { type, status, reason }]) => {
      const isDone = status.endsWith('_COMPLETE');
      const entry: ResourceStatus = {
        resource: path + logicalId,
        type,
        status,
        reason: isDone ? undefined : reason,
        objects: [],
      };
      await visitResource(logicalId, entry).catch((error) => {
        if (!(error instanceof Failure)) throw error;
        entry.error = error.message;
      });
      if (isKubernetesType(type) || !isDone || entry.error) found.resources.push(entry);
    }),
  );
}
