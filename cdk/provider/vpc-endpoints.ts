import { Aws, CfnCondition, Fn, Stack, Token } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { Construct } from 'constructs';
import { acknowledge } from '../acknowledge.ts';
import { mistake, warn } from '../mistake.ts';
import type { VpcEndpointName } from './props.ts';

/** Each endpoint, with its construct id. */
export const ENDPOINT_IDS: Record<VpcEndpointName, string> = {
  s3: 'S3',
  kms: 'Kms',
  eks: 'Eks',
  sts: 'Sts',
  secretsmanager: 'SecretsManager',
  ssm: 'Ssm',
  'ecr.api': 'EcrApi',
  'ecr.dkr': 'EcrDocker',
  'oidc-eks': 'OidcEks',
};
export const ALL_ENDPOINTS = Object.keys(ENDPOINT_IDS) as VpcEndpointName[];
/** No worker calls `oidc-eks`. It is for the others in the VPC. */
export const WORKER_ENDPOINTS = ALL_ENDPOINTS.filter((name) => name !== 'oidc-eks');

export const EKS_ENDPOINT_WARNING =
  'The eks endpoint makes oidc.eks.<region>.amazonaws.com unresolvable in the whole VPC, unless there is an oidc-eks endpoint too. Nothing in it can then set up an OIDC provider or check a token against one.';

/** The partitions in which some services' names do not start with `com.amazonaws`, by the id of their condition. */
const OTHER_PREFIXES: Record<string, { partition: string; prefix: string; names: VpcEndpointName[] }> = {
  InChina: { partition: 'aws-cn', prefix: 'cn.com.amazonaws', names: ['eks', 'sts', 'ecr.api', 'ecr.dkr'] },
  InSovereignCloud: { partition: 'aws-eusc', prefix: 'eu.amazonaws', names: ['ecr.api', 'ecr.dkr'] },
};

interface VpcEndpointsProps {
  readonly vpc: ec2.IVpc;
  readonly names: VpcEndpointName[];
  /** At most one in each availability zone. */
  readonly subnetIds: string[];
  readonly routeTableIds: string[];
}

/** What the workers need in a network with no NAT. */
export class VpcEndpoints extends Construct {
  #securityGroup: ec2.SecurityGroup | undefined;

  constructor(scope: Construct, id: string, { vpc, names, subnetIds, routeTableIds }: VpcEndpointsProps) {
    super(scope, id);
    for (const name of new Set(names)) {
      if (!ALL_ENDPOINTS.includes(name)) throw mistake(this, `"${name}" is not one of ${ALL_ENDPOINTS.join(', ')}`);
      if (name === 's3' && (routeTableIds.length === 0 || !routeTableIds.every(Boolean))) {
        throw mistake(this, "The S3 endpoint needs the subnets' route table ids. Import the VPC with them");
      }
      if (name === 'eks' && !names.includes('oidc-eks'))
        warn(this, 'eksEndpoint', `${EKS_ENDPOINT_WARNING} If that matters, list 'oidc-eks' too`);
      new ec2.CfnVPCEndpoint(this, ENDPOINT_IDS[name], {
        vpcId: vpc.vpcId,
        ...(name === 's3'
          ? { vpcEndpointType: 'Gateway', serviceName: `com.amazonaws.${Stack.of(this).region}.s3`, routeTableIds }
          : {
              vpcEndpointType: 'Interface',
              serviceName: this.#serviceName(name),
              subnetIds,
              securityGroupIds: [this.#groupFor(vpc).securityGroupId],
              privateDnsEnabled: true,
            }),
      });
    }
  }

  /** Private DNS sends everything in the VPC to the endpoint, so admitting only the workers would cut off the nodes. */
  #groupFor(vpc: ec2.IVpc): ec2.SecurityGroup {
    if (this.#securityGroup) return this.#securityGroup;
    const description = 'cfn-kube VPC endpoints';
    const group = new ec2.SecurityGroup(this, 'SecurityGroup', { vpc, description, allowAllOutbound: false });
    group.addIngressRule(ec2.Peer.ipv4(vpc.vpcCidrBlock), ec2.Port.HTTPS, 'HTTPS from the VPC');
    acknowledge(group, 'AwsSolutions-EC23', "It admits the VPC's own range, which is not known until deployment.");
    this.#securityGroup = group;
    return group;
  }

  #serviceName(name: VpcEndpointName): string {
    const { region } = Stack.of(this);
    let serviceName = new ec2.InterfaceVpcEndpointAwsService(name).name;
    if (!Token.isUnresolved(region)) return serviceName;
    for (const [id, { partition, prefix, names }] of Object.entries(OTHER_PREFIXES)) {
      if (!names.includes(name)) continue;
      const isThere =
        (this.node.tryFindChild(id) as CfnCondition | undefined) ??
        new CfnCondition(this, id, { expression: Fn.conditionEquals(Aws.PARTITION, partition) });
      serviceName = Fn.conditionIf(isThere.logicalId, `${prefix}.${region}.${name}`, serviceName).toString();
    }
    return serviceName;
  }
}
