import { type App, CfnRule, Fn } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { acknowledge } from '../acknowledge.ts';
import { ALL_ENDPOINTS, EKS_ENDPOINT_WARNING, ENDPOINT_IDS, VpcEndpoints } from '../provider/vpc-endpoints.ts';
import { onlyIf, PlainStack } from './plain-stack.ts';
import { VPC_ID } from './shared-parameters.ts';

const ALWAYS_NEEDED = ['s3', 'kms', 'eks'];

/** Apart from the provider's stack: a VPC holds each endpoint once, and its other users come to rely on them. */
export class EndpointsStack extends PlainStack {
  constructor(app: App) {
    super(app, 'vpc-endpoints', 'cfn-kube: the VPC endpoints that the workers need in a network with no NAT');
    const vpc = ec2.Vpc.fromVpcAttributes(this, 'Vpc', {
      vpcId: this.text('VpcId', VPC_ID),
      vpcCidrBlock: this.text('VpcCidr', { description: "The VPC's address range, which may use the endpoints." }),
      availabilityZones: Fn.getAzs(),
    });
    const subnets = { type: 'List<AWS::EC2::Subnet::Id>', description: 'At most one in each availability zone.' };
    const routeTables = {
      type: 'CommaDelimitedList',
      description: "For S3: those of the workers' subnets.",
      default: '',
    };
    const subnetIds = this.parameter('SubnetIds', subnets).valueAsList;
    const routeTableIds = this.parameter('RouteTableIds', routeTables).valueAsList;
    const endpoints = new VpcEndpoints(this, 'Endpoint', {
      vpc,
      names: ALL_ENDPOINTS,
      subnetIds,
      routeTableIds,
    });
    acknowledge(this, 'CloudFormation-Validate::W2509', 'CreateSecretsManager is no password.');
    for (const name of ALL_ENDPOINTS) {
      const description = `Whether to create the ${name} endpoint. Say false if the VPC has one.${name === 'eks' ? ` ${EKS_ENDPOINT_WARNING}` : ''}`;
      const isWanted = this.flag(`Create${ENDPOINT_IDS[name]}`, ALWAYS_NEEDED.includes(name), description);
      onlyIf(isWanted, endpoints.node.findChild(ENDPOINT_IDS[name]));
    }
    new CfnRule(this, 'S3NeedsRouteTables', {
      ruleCondition: Fn.conditionEquals(Fn.ref('CreateS3'), 'true'),
      assertions: [
        {
          assert: Fn.conditionNot(Fn.conditionEachMemberEquals(routeTableIds, '')),
          assertDescription:
            'Nothing can use an S3 endpoint with no route table. Set RouteTableIds, or CreateS3=false.',
        },
      ],
    });
  }
}
