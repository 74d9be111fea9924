import { Aws, CfnCondition, Fn, Stack, Token } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { Construct } from 'constructs';
import { acknowledge } from '../acknowledge.ts';
import { mistake, warn } from '../mistake.ts';
import type { VpcEndpointName } from './props.ts';

/** Each service that a worker can call, with its construct id. */
export const ENDPOINT_IDS: Record<VpcEndpointName, string> = {
  s3: 'S3',
  kms: 'Kms',
  eks: 'Eks',
  sts: 'Sts',
  secretsmanager: 'SecretsManager',
  ssm: 'Ssm',
  'ecr.api': 'EcrApi',
  'ecr.dkr': 'EcrDocker',
};
export const ALL_ENDPOINTS = Object.keys(ENDPOINT_IDS) as VpcEndpointName[];

export const EKS_ENDPOINT_WARNING =
  'The eks endpoint makes oidc.eks.<region>.amazonaws.com unresolvable in the whole VPC, so nothing in it can set up an OIDC provider or check a token against one.';

const PREFIXED_IN_CHINA: VpcEndpointName[] = ['eks', 'sts', 'ecr.api', 'ecr.dkr'];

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
      if (name === 'eks')
        warn(this, 'eksEndpoint', `${EKS_ENDPOINT_WARNING} If that matters, list only the other endpoints`);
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
    const usual = new ec2.InterfaceVpcEndpointAwsService(name).name;
    if (!Token.isUnresolved(Stack.of(this).region) || !PREFIXED_IN_CHINA.includes(name)) return usual;
    const inChina =
      (this.node.tryFindChild('InChina') as CfnCondition | undefined) ??
      new CfnCondition(this, 'InChina', { expression: Fn.conditionEquals(Aws.PARTITION, 'aws-cn') });
    return Fn.conditionIf(inChina.logicalId, `cn.${usual}`, usual).toString();
  }
}
