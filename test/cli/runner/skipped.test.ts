import { expect, test } from '@jest/globals';
import { placeholderFor } from '../../../cli/runner/providers/placeholders.ts';
import { skippedValue } from '../../../cli/runner/providers/skipped.ts';
import { holdsStandIn } from '../../../cli/template/stand-ins.ts';

const valueFor = (type, attribute, properties = {}, logicalId = 'Thing') =>
  skippedValue({ definition: { logicalId, type }, properties }, undefined, attribute || undefined);
const id = (prefix) => new RegExp(`^${prefix}-[0-9a-f]{17}$`);
const UUID = '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const CLUSTER = 'Custom::AWSCDK-EKS-Cluster';

test.each([
  ['AWS::EC2::Subnet', '', id('subnet')],
  ['AWS::EC2::Subnet', 'VpcId', id('vpc')],
  ['AWS::EC2::VPC', '', id('vpc')],
  ['AWS::EC2::VPC', 'DefaultSecurityGroup', id('sg')],
  ['AWS::EC2::SecurityGroup', 'GroupId', id('sg')],
  ['AWS::EC2::Volume', '', id('vol')],
  ['AWS::EFS::FileSystem', '', id('fs')],
  ['AWS::EFS::AccessPoint', '', id('fsap')],
  ['AWS::Route53::HostedZone', '', /^Z[0-9A-F]+$/],
  ['AWS::KMS::Key', 'Arn', new RegExp(`^arn:aws:kms:us-east-1:\\d{12}:key/${UUID}$`)],
  ['AWS::CertificateManager::Certificate', '', new RegExp(`^arn:aws:acm:us-east-1:\\d{12}:certificate/${UUID}$`)],
  ['AWS::S3::Bucket', 'Arn', /^arn:aws:s3:::placeholder-thing$/],
  ['AWS::SQS::Queue', '', /^https:\/\/sqs\.us-east-1\.amazonaws\.com\/\d{12}\/placeholder-thing$/],
  ['AWS::SNS::Topic', 'TopicArn', /^arn:aws:sns:us-east-1:\d{12}:placeholder-thing$/],
  ['AWS::ElasticLoadBalancingV2::TargetGroup', '', /^arn:aws:elasticloadbalancing:.*:targetgroup\/[\w-]+\/\w+$/],
  ['AWS::ECR::Repository', 'RepositoryUri', /^\d{12}\.dkr\.ecr\.[\w.-]+\.invalid\/placeholder-thing$/],
  ['AWS::RDS::DBInstance', 'Endpoint.Address', /^[\w.-]+\.invalid$/],
  ['AWS::RDS::DBInstance', 'Unheard', /^placeholder-thing-unheard$/],
  ['AWS::RDS::DBSubnetGroup', '', /^placeholder-thing$/],
  [CLUSTER, 'Arn', /^arn:aws:eks:us-east-1:\d{12}:cluster\/placeholder-thing$/],
  [CLUSTER, 'Endpoint', /^https:\/\/[\w.-]+\.invalid$/],
  [CLUSTER, 'ClusterSecurityGroupId', id('sg')],
  [CLUSTER, 'OpenIdConnectIssuerUrl', /^https:\/\/oidc\.eks\.[\w.-]+\/id\/[0-9A-F]+$/],
  ['Custom::AWSCDKOpenIdConnectProvider', '', /^arn:aws:iam::\d{12}:oidc-provider\/oidc\.eks\./],
])('%s %s has its real shape, and is known for a stand-in', (type, attribute, shape) => {
  expect(valueFor(type, attribute)).toMatch(shape);
  expect(holdsStandIn(valueFor(type, attribute))).toBe(true);
});

test('values agree where the real ones do, and differ between resources', () => {
  for (const [type, attribute] of [
    ['AWS::EC2::Subnet', 'SubnetId'],
    ['AWS::EC2::VPC', 'VpcId'],
    ['AWS::EC2::SecurityGroup', 'GroupId'],
    ['AWS::SQS::Queue', 'QueueUrl'],
    ['AWS::KMS::Key', 'KeyId'],
    ['AWS::ElasticLoadBalancingV2::TargetGroup', 'TargetGroupArn'],
  ]) {
    expect(valueFor(type, attribute)).toBe(valueFor(type));
    expect(valueFor(type, '', {}, 'Other')).not.toBe(valueFor(type));
  }
});

test.each([
  ['AWS::IAM::Role', 'Arn', { RoleName: 'web' }, 'arn:aws:iam::123456789012:role/web'],
  ['AWS::EC2::VPC', 'CidrBlock', { CidrBlock: '10.7.0.0/16' }, '10.7.0.0/16'],
  ['AWS::SQS::Queue', 'QueueName', { QueueName: 'jobs' }, 'jobs'],
  [CLUSTER, '', { Config: { name: 'prod' } }, 'prod'],
  ['Custom::AWSCDKCfnJson', 'Value', { Value: '{"a":"b"}' }, { a: 'b' }],
])('%s %s follows what the template says', (type, attribute, properties, expected) => {
  expect(valueFor(type, attribute, properties)).toEqual(expected);
});

test.each([
  ['Network', 'AWS::EC2::VPC::Id', id('vpc')],
  ['Where', 'List<AWS::EC2::Subnet::Id>', /^(subnet-\w{17},?){3}$/],
  ['network-private-subnet-1-id', '', id('subnet')],
  ['Base.NodeRoleArn', '', /^arn:aws:iam::\d{12}:role\//],
  ['Zones', 'List<AWS::EC2::AvailabilityZone::Name>', /^us-east-1a,us-east-1b,/],
  ['SubnetIds', 'CommaDelimitedList', /^(subnet-\w{17},?){3}$/],
  ['AdminRoleArns', 'CommaDelimitedList', /^(arn:aws:iam::\d{12}:role\/[\w-]+,?){3}$/],
  ['AvailabilityZones', 'CommaDelimitedList', /^us-east-1a,us-east-1b,/],
  ['Teams', 'CommaDelimitedList', /^(placeholder-teams-\d,?){3}$/],
  ['Sizes', 'List<Number>', /^1,2,3$/],
  ['gateway', '', /^placeholder-gateway$/],
])('the parameter or import %s %s has its real shape', (name, type, shape) => {
  expect(placeholderFor(name, type)).toMatch(shape);
});
