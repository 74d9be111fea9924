// Network interfaces and security groups.
import type { EC2Client, Filter, IpPermission, NetworkInterface, SecurityGroup } from '@aws-sdk/client-ec2';
import { allPages } from './paging.ts';
import { awsErrorCode, callAws, ignoring, type Timed } from './sdk.ts';

export type { NetworkInterface, SecurityGroup };
/** EC2 filters by name. One without values is left out. */
export type Filters = Record<string, string[] | undefined>;
type Ec2Module = typeof import('./clients/ec2.ts');

const MaxResults = 1000;

export class Network {
  readonly #scope: Timed;
  readonly #region: string | undefined;

  constructor(scope: Timed, region?: string) {
    this.#scope = scope;
    this.#region = region;
  }

  interfaces(filters: Filters): Promise<NetworkInterface[]> {
    return allPages(async (NextToken) => {
      // An account may hide the interfaces that a service manages, such as those of Auto Mode's nodes.
      const input = { Filters: listed(filters), IncludeManagedResources: true, MaxResults, NextToken };
      const page = await this.#call('DescribeNetworkInterfaces', '*', 'list network interfaces', (client, ec2) =>
        client.send(new ec2.DescribeNetworkInterfacesCommand(input)),
      );
      return { items: page.NetworkInterfaces, next: page.NextToken };
    });
  }

  securityGroups(filters: Filters): Promise<SecurityGroup[]> {
    return allPages(async (NextToken) => {
      const page = await this.#call('DescribeSecurityGroups', '*', 'list security groups', (client, ec2) =>
        client.send(new ec2.DescribeSecurityGroupsCommand({ Filters: listed(filters), MaxResults, NextToken })),
      );
      return { items: page.SecurityGroups, next: page.NextToken };
    });
  }

  /** False while it is in use. */
  deleteInterface(id: string): Promise<boolean> {
    const deleting = this.#call('DeleteNetworkInterface', id, `delete the network interface ${id}`, (client, ec2) =>
      client.send(new ec2.DeleteNetworkInterfaceCommand({ NetworkInterfaceId: id })),
    );
    return isGone(
      deleting,
      ['InvalidNetworkInterfaceID.NotFound'],
      ['InvalidNetworkInterface.InUse', 'InvalidParameterValue', 'OperationNotPermitted'],
    );
  }

  /** False while it is in use. */
  deleteSecurityGroup(id: string): Promise<boolean> {
    const deleting = this.#call('DeleteSecurityGroup', id, `delete the security group ${id}`, (client, ec2) =>
      client.send(new ec2.DeleteSecurityGroupCommand({ GroupId: id })),
    );
    return isGone(deleting, ['InvalidGroup.NotFound'], ['DependencyViolation']);
  }

  /** Takes a group out of the rules of other groups. A rule's other sources stay. */
  async revokeReferencesTo(id: string): Promise<void> {
    for (const { GroupId = '', IpPermissions } of await this.securityGroups({ 'ip-permission.group-id': [id] })) {
      await this.#revoke('Ingress', GroupId, rulesNaming(id, IpPermissions));
    }
    for (const { GroupId = '', IpPermissionsEgress } of await this.securityGroups({
      'egress.ip-permission.group-id': [id],
    })) {
      await this.#revoke('Egress', GroupId, rulesNaming(id, IpPermissionsEgress));
    }
  }

  async #revoke(direction: 'Ingress' | 'Egress', GroupId: string, IpPermissions: IpPermission[]): Promise<void> {
    if (IpPermissions.length === 0) return;
    const input = { GroupId, IpPermissions };
    await this.#call(`RevokeSecurityGroup${direction}`, GroupId, `remove a rule of ${GroupId}`, (client, ec2) =>
      direction === 'Ingress'
        ? client.send(new ec2.RevokeSecurityGroupIngressCommand(input))
        : client.send(new ec2.RevokeSecurityGroupEgressCommand(input)),
    ).catch(ignoring('InvalidPermission.NotFound', 'InvalidGroup.NotFound'));
  }

  async #call<T>(
    operation: string,
    resource: string,
    doing: string,
    send: (client: EC2Client, ec2: Ec2Module) => Promise<T>,
  ): Promise<T> {
    const ec2 = await import('./clients/ec2.ts');
    const call = { service: 'EC2', action: `ec2:${operation}`, resource, doing, region: this.#region };
    return callAws(this.#scope, call, (config) => send(new ec2.EC2Client(config), ec2));
  }
}

/** Whether a deletion succeeded or was not needed, as against refused for now. */
export async function isGone(deleting: Promise<unknown>, goneCodes: string[], inUseCodes: string[]): Promise<boolean> {
  try {
    await deleting.catch(ignoring(...goneCodes));
    return true;
  } catch (error) {
    if (inUseCodes.includes(awsErrorCode(error) ?? '')) return false;
    throw error;
  }
}

function listed(filters: Filters): Filter[] {
  return Object.entries(filters).flatMap(([Name, Values]) => (Values?.length ? [{ Name, Values }] : []));
}

function rulesNaming(id: string, rules: IpPermission[] = []): IpPermission[] {
  return rules
    .filter(({ UserIdGroupPairs }) => UserIdGroupPairs?.some(({ GroupId }) => GroupId === id))
    .map(({ IpProtocol, FromPort, ToPort }) => ({ IpProtocol, FromPort, ToPort, UserIdGroupPairs: [{ GroupId: id }] }));
}
