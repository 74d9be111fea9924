import { Network, type NetworkInterface } from '../aws/network.ts';
import { callAws } from '../aws/sdk.ts';
import { type LambdaCleanupProperties, lambdaCleanup } from '../contract/lambda-cleanup.ts';
import { NotYet } from '../runtime/clock.ts';
import { orElse } from '../runtime/errors.ts';
import { checkpointOf, defineResource, type Step } from '../runtime/resource.ts';
import { awaitTeardown } from './teardown.ts';

type CleanupStep = Step<LambdaCleanupProperties>;

const DESCRIPTION = 'AWS Lambda VPC ENI';
const UUID_SUFFIX = /-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
// EC2's lists lag, so one that is empty from the start is believed only after this long.
const FIRST_SIGHT_MS = 10_000;

interface Sightings {
  sawInterfaces: boolean;
  /** By an interface's id: whether it serves a function that is still there. */
  servesLiveFunction: Record<string, boolean>;
}

export const lambdaCleanupResource = defineResource({
  contract: lambdaCleanup,
  apply: awaitTeardown,

  async remove(step) {
    const { Region, SecurityGroupIds } = step.properties;
    if (functionNames(step).length === 0 && !SecurityGroupIds?.length) return;
    const network = new Network(step, Region);
    const { clock } = step;
    const checkpoint = checkpointOf<Sightings>(step);
    await clock.until(async () => {
      const listed = await network.interfaces({ description: [`${DESCRIPTION}*`], 'group-id': SecurityGroupIds });
      const ours = listed.filter((item) => isOurs(step, item));
      if (ours.length > 0) checkpoint.sawInterfaces = true;
      const held: string[] = [];
      for (const item of ours)
        if (!(await isDealtWith(step, network, item))) held.push(`${item.NetworkInterfaceId} (${item.Status})`);
      if (held.length > 0) return stillHeld(held);
      const hasWaitedEnough =
        checkpoint.sawInterfaces || clock.isPastDeadline || Date.now() >= clock.times.startedAt + FIRST_SIGHT_MS;
      return hasWaitedEnough || new NotYet('No network interface has shown up');
    });
  },
});

async function isDealtWith(step: CleanupStep, network: Network, item: NetworkInterface): Promise<boolean> {
  const { NetworkInterfaceId: id = '', Status } = item;
  if (Status === 'available') {
    const isDeleted = await network.deleteInterface(id);
    if (isDeleted) step.log.info(`Deleted the network interface ${id}`);
    return isDeleted;
  }
  // Asked once for each interface; the answer is kept across steps.
  const checkpoint = checkpointOf<Sightings>(step);
  checkpoint.servesLiveFunction ??= {};
  const known = checkpoint.servesLiveFunction;
  known[id] ??= await servesLiveFunction(step, item);
  return known[id];
}

/** Lambda keeps such an interface however long we wait. The Quick Start deletes this resource before its functions. */
async function servesLiveFunction(step: CleanupStep, item: NetworkInterface): Promise<boolean> {
  const FunctionName = functionOf(item);
  if (!FunctionName) return false;
  const { GetFunctionConfigurationCommand, LambdaClient } = await import('../aws/clients/lambda.ts');
  const call = {
    service: 'Lambda',
    action: 'lambda:GetFunctionConfiguration',
    resource: FunctionName,
    doing: `look for the function ${FunctionName}`,
    region: step.properties.Region,
  };
  const command = new GetFunctionConfigurationCommand({ FunctionName });
  // In doubt we wait, which harms nothing.
  const found = await callAws(step, call, (config) => new LambdaClient(config).send(command)).catch(orElse(undefined));
  const { SubnetIds = [], SecurityGroupIds = [] } = found?.VpcConfig ?? {};
  const isLive =
    SubnetIds.includes(item.SubnetId ?? '') &&
    (item.Groups ?? []).every(({ GroupId = '' }) => SecurityGroupIds.includes(GroupId));
  if (isLive) step.log.warn(`Left ${item.NetworkInterfaceId} to Lambda: the function ${FunctionName} still uses it`);
  return isLive;
}

function isOurs(step: CleanupStep, item: NetworkInterface): boolean {
  const names = functionNames(step);
  return (
    Boolean(item.Description?.startsWith(DESCRIPTION)) && (names.length === 0 || names.includes(functionOf(item) ?? ''))
  );
}

/** From `AWS Lambda VPC ENI-<function>[-<uuid>]`, or from the requester of an interface of the older kind. */
function functionOf({ Description = '', RequesterId = '' }: NetworkInterface): string | undefined {
  if (!Description.startsWith(`${DESCRIPTION}-`)) return RequesterId.split(':')[1];
  return Description.slice(DESCRIPTION.length + 1).replace(UUID_SUFFIX, '');
}

function functionNames({ properties }: CleanupStep): string[] {
  return [properties.LambdaFunctionNames ?? []]
    .flat()
    .map((name) => name.replace(/^arn:.*?:function:/, '').replace(/:.*/, ''));
}

function stillHeld(held: string[]): NotYet {
  return new NotYet(
    `Lambda has not released the network interface${held.length > 1 ? 's' : ''} ${held.join(', ')}`,
    () =>
      '. It can take 45 minutes, and never happens while another function or version uses the same subnet and ' +
      'security groups. Delete that, or just wait, then delete the stack again',
  );
}
