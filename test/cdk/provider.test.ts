import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { Aspects, Stack } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as eks from 'aws-cdk-lib/aws-eks-v2';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as kms from 'aws-cdk-lib/aws-kms';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import * as logs from 'aws-cdk-lib/aws-logs';
import * as s3 from 'aws-cdk-lib/aws-s3';
import * as secretsmanager from 'aws-cdk-lib/aws-secretsmanager';
import { AwsSolutionsChecks } from 'cdk-nag';
import * as nag2 from 'cdk-nag-2';
import { KubeConfig, KubeManifest, KubeProvider } from '../../cdk/index.ts';
import { addOneOfEach, configMap, newApp, synthesize, withProvider } from './support.ts';

const FUNCTION = 'AWS::Lambda::Function';
const KEY_ARN = 'arn:aws:kms:us-east-1:123456789012:key/1234';
const KUBERNETES_TYPES = ['Custom::KubeManifest', 'Custom::HelmRelease', 'Custom::KubeGet', 'Custom::KubePatch'];

function existingConfig(stack, key = kms.Key.fromKeyArn(stack, 'Key', KEY_ARN)) {
  return KubeConfig.fromKubeConfigAttributes(stack, 'Config', { path: 's3://configs/prod', key, kmsContext: 'shop' });
}

function withVpc() {
  const stack = new Stack(newApp(), 'Shop');
  return { stack, vpc: new ec2.Vpc(stack, 'Vpc', { maxAzs: 2 }) };
}

const full = withProvider({ vpcEndpoints: true });
addOneOfEach(full.stack, full.provider);
const template = synthesize(full.stack);
const functionId = (name) => template.idsOf(FUNCTION).find((id) => new RegExp(`${name}Function`).test(id));

describe('teardown order', () => {
  test.each(KUBERNETES_TYPES)('%s is deleted before every other part of the provider and the network', (type) => {
    const others = [...template.graph.keys()].filter((id) => !KUBERNETES_TYPES.includes(template.typeOf(id)));
    const outliving = template.outliving(template.only(type));
    expect(others.filter((id) => !outliving.has(id))).toEqual([]);
    expect(others.map(template.typeOf)).toEqual(
      expect.arrayContaining([
        'AWS::EKS::AccessEntry',
        'AWS::EC2::SecurityGroupIngress',
        'AWS::KMS::Key',
        'Custom::KubeConfig',
        'AWS::EC2::Route',
        'AWS::EC2::NatGateway',
        'AWS::EC2::VPCEndpoint',
        'AWS::Lambda::EventInvokeConfig',
      ]),
    );
  });

  test('the workers go first, then their network interfaces, then their role and security group', () => {
    const cleanup = template.only('Custom::LambdaCleanup');
    for (const worker of [functionId('Manifest'), functionId('Helm')]) {
      const { Role, VpcConfig } = template.body.Resources[worker].Properties;
      const [role, group] = [Role, VpcConfig.SecurityGroupIds[0]].map((value) => value['Fn::GetAtt'][0]);
      expect(template.outliving(worker)).toContain(cleanup);
      expect([...template.outliving(cleanup)]).toEqual(expect.arrayContaining([role, group]));
      expect(template.propertiesOf(cleanup).SecurityGroupIds).toEqual([`<${group}.GroupId>`]);
      // In the role itself, since a separate policy would be deleted sooner.
      expect(JSON.stringify(template.propertiesOf(role).Policies)).toContain('ec2:DeleteNetworkInterface');
    }
  });

  test.each([
    ['Custom::LambdaCleanup', 'ec2:DeleteNetworkInterface'],
    ['Custom::KubeConfig', 's3:DeleteObject'],
  ])('%s is deleted while the helpers can still hand over and %s', (type, action) => {
    const policies = [...template.outliving(template.only(type))].filter(
      (id) => template.typeOf(id) === 'AWS::IAM::Policy',
    );
    const text = JSON.stringify(policies.map(template.propertiesOf));
    expect(text).toContain(action);
    expect(text).toContain(`<${functionId('Helpers')}.Arn>`);
  });

  test("a resource is deleted before the cluster's nodes, and before a key and a role that were passed in", () => {
    const { stack, vpc } = withVpc();
    const cluster = new eks.Cluster(stack, 'Cluster', {
      vpc,
      version: eks.KubernetesVersion.V1_34,
      defaultCapacityType: eks.DefaultCapacityType.NODEGROUP,
    });
    const clusterRole = new iam.Role(stack, 'Admin', { assumedBy: new iam.AccountRootPrincipal() });
    const kubeConfig = existingConfig(stack, new kms.Key(stack, 'Key'));
    const provider = new KubeProvider(stack, 'Kube', { cluster, clusterRole, kubeConfig });
    new KubeManifest(stack, 'Manifest', { provider, manifest: configMap });
    const found = synthesize(stack);
    const outliving = [...found.outliving(found.only('Custom::KubeManifest'))];
    expect(outliving.map(found.typeOf)).toEqual(
      expect.arrayContaining(['AWS::EKS::Cluster', 'AWS::EKS::Nodegroup', 'AWS::KMS::Key']),
    );
    expect(outliving).toContainEqual(expect.stringMatching(/^Admin/));
    expect(found.sole('AWS::EC2::SecurityGroupIngress').GroupId).toMatch(/^<Cluster.*\.ClusterSecurityGroupId>$/);
    expect(found.sole('Custom::KubeManifest').RoleArn).toMatch(/^<Admin/);
    expect(found.allowing('sts:AssumeRole')).toMatchObject([{ Resource: [expect.stringMatching(/^<Admin/)] }]);
    expect(found.idsOf('AWS::EKS::AccessEntry')).toEqual([]);
  });
});

describe('an upgrade replaces no function', () => {
  const PINNED = [
    'CfnKubeHelpersFunction2521D006',
    'KubeGatewayFunction90FBE616',
    'KubeWorkersHelmFunction57183D46',
    'KubeWorkersManifestFunction07F4849A',
  ];

  test('the logical ids are pinned', () => {
    expect(template.idsOf(FUNCTION).sort()).toEqual(PINNED);
  });

  test("they are the same under a new app's feature flags, with which CDK's own checks are errors", () => {
    const flags = JSON.parse(readFileSync('node_modules/aws-cdk-lib/recommended-feature-flags.json', 'utf8'));
    const stack = new Stack(newApp(flags), 'Shop');
    addOneOfEach(
      stack,
      new KubeProvider(stack, 'Kube', {
        vpc: new ec2.Vpc(stack, 'Vpc', { restrictDefaultSecurityGroup: false }),
        clusterName: 'prod',
        vpcEndpoints: true,
      }),
    );
    expect(synthesize(stack).idsOf(FUNCTION).sort()).toEqual(PINNED);
    expect(new AwsSolutionsChecks().validateScope(stack.node.findChild('Kube')).violations).toEqual([]);
  });

  test('no prop changes them, and no function has a property that forces a replacement', () => {
    const { stack, vpc } = withVpc();
    const codeLocation = { bucket: s3.Bucket.fromBucketName(stack, 'Code', 'code'), prefix: 'v2/' };
    const helmLayer = lambda.LayerVersion.fromLayerVersionArn(
      stack,
      'Layer',
      'arn:aws:lambda:us-east-1:123456789012:layer:kubectl:3',
    );
    const props = {
      codeLocation,
      helmLayer,
      logRetention: logs.RetentionDays.ONE_WEEK,
      environment: { NO_PROXY: 'a' },
    };
    new KubeProvider(stack, 'Kube', { vpc, kubeConfig: existingConfig(stack), ...props });
    const changed = synthesize(stack);
    expect(changed.idsOf(FUNCTION).sort()).toEqual(PINNED);
    for (const id of PINNED) {
      for (const name of ['FunctionName', 'PackageType', 'TenancyConfig']) {
        expect(changed.propertiesOf(id)).not.toHaveProperty(name);
      }
    }
    expect(changed.idsOf('AWS::Lambda::LayerVersion')).toEqual([]);
    expect(changed.propertiesOf(functionId('Helm'))).toMatchObject({
      Layers: [helmLayer.layerVersionArn],
      Code: { S3Bucket: 'code', S3Key: 'v2/functions/helm.zip' },
      Environment: { Variables: { NO_PROXY: 'a' } },
    });
    expect(changed.idsOf('AWS::Logs::LogGroup').map((id) => changed.propertiesOf(id).RetentionInDays)).toEqual([
      7, 7, 7, 7,
    ]);
  });
});

describe('the functions', () => {
  test('only the workers are in the VPC, and only the Helm worker has a layer', () => {
    const having = (name) => template.idsOf(FUNCTION).filter((id) => template.propertiesOf(id)[name]);
    expect(having('VpcConfig')).toEqual([functionId('Manifest'), functionId('Helm')]);
    expect(having('Layers')).toEqual([functionId('Helm')]);
  });

  test('the gateway and the helpers may hand over, and the helpers answer for a dead gateway', () => {
    const configs = template.idsOf('AWS::Lambda::EventInvokeConfig').map(template.propertiesOf);
    for (const id of [functionId('Gateway'), functionId('Helpers')]) {
      // Some regions lack the API behind it.
      expect(template.propertiesOf(id)).not.toHaveProperty('RecursiveLoop');
      expect(configs.find(({ FunctionName }) => FunctionName === `<${id}>`).MaximumEventAgeInSeconds).toBeLessThan(
        3600,
      );
    }
    expect(configs).toContainEqual(
      expect.objectContaining({
        FunctionName: `<${functionId('Gateway')}>`,
        DestinationConfig: { OnFailure: { Destination: `<${functionId('Helpers')}.Arn>` } },
      }),
    );
  });
});

describe('least privilege', () => {
  const allowed = template.statementsOf(() => true).filter(({ Effect }) => Effect === 'Allow');

  test('no action has a wildcard, and only those that take no resource are allowed on all', () => {
    expect(allowed.flatMap(({ Action }) => Action).filter((action) => action.includes('*'))).toEqual([]);
    const onAll = allowed.filter(({ Resource }) => Resource.includes('*')).flatMap(({ Action }) => Action);
    expect(onAll.filter((action) => !/NetworkInterface|PrivateIpAddresses/.test(action)).sort()).toEqual([
      'ec2:DescribeSubnets',
      'ecr-public:GetAuthorizationToken',
      'sts:GetServiceBearerToken',
    ]);
    expect(template.idsOf('AWS::IAM::Role').flatMap((id) => template.propertiesOf(id).ManagedPolicyArns ?? [])).toEqual(
      [],
    );
  });

  test('Decrypt is bound to the key and the context', () => {
    expect(template.allowing('kms:Decrypt')).toMatchObject([
      {
        Resource: [`<${template.only('AWS::KMS::Key')}.Arn>`],
        Condition: { StringEquals: { 'kms:EncryptionContext:QSContext': 'EKSQuickStart' } },
      },
    ]);
  });

  test.each([
    ['Gateway', ['cloudformation:DescribeStacks']],
    ['Helpers', ['cloudformation:DescribeStacks', 'cloudformation:ListStackResources']],
    ['Workers', []],
  ])('of CloudFormation, the role of %s may use %j, on the stacks of this account and region', (name, actions) => {
    const granted = template
      .statementsOf((role) => role.includes(`${name}Role`))
      .flatMap(({ Action, Resource }) => Action.map((action) => `${action} ${Resource}`));
    expect(granted.filter((text) => text.startsWith('cloudformation:'))).toEqual(
      actions.map((action) => `${action} arn:aws:cloudformation:us-east-1:123456789012:stack/*`),
    );
  });

  test('a secret is readable only once it is granted', () => {
    expect(template.allowing('secretsmanager:GetSecretValue')).toEqual([]);
    const { stack, provider } = withProvider();
    new secretsmanager.Secret(stack, 'Db').grantRead(provider);
    const granted = synthesize(stack).statementsOf((role) => role.includes('WorkersRole'));
    expect(granted).toContainEqual(
      expect.objectContaining({
        Action: expect.arrayContaining(['secretsmanager:GetSecretValue']),
        Resource: [expect.stringMatching(/^<Db/)],
      }),
    );
  });

  test("cdk-nag's AwsSolutions pack finds nothing in what we add, and still sees a wildcard that a user grants", () => {
    const findings = (app) =>
      new AwsSolutionsChecks()
        .validateScope(app)
        .violations.filter(({ violatingResources }) =>
          violatingResources.some((it) => !it.constructPath.startsWith('Shop/Vpc/')),
        )
        .map(({ ruleName }) => ruleName);
    expect(findings(full.app)).toEqual([]);
    const { app, stack, provider } = withProvider({}, { env: { account: '123456789012', region: 'eu-west-1' } });
    addOneOfEach(stack, provider);
    provider.role.addToPrincipalPolicy(
      new iam.PolicyStatement({ actions: ['s3:GetObject'], resources: ['arn:aws:s3:::b/*'] }),
    );
    expect(findings(app)).toEqual(['AwsSolutions-IAM5[Resource::arn:aws:s3:::b/*]']);
  });

  test('so does cdk-nag 2, with nothing added to the template', () => {
    const { app, stack, provider } = withProvider({ vpcEndpoints: true });
    addOneOfEach(stack, provider);
    provider.role.addToPrincipalPolicy(
      new iam.PolicyStatement({ actions: ['s3:GetObject'], resources: ['arn:aws:s3:::b/*'] }),
    );
    Aspects.of(app).add(new nag2.AwsSolutionsChecks({ reports: false }));
    const { messages, template } = app.synth().getStackArtifact('Shop');
    const findings = messages
      .filter(({ id, entry }) => !id.startsWith('/Shop/Vpc/') && /AwsSolutions/.test(entry.data))
      .map(({ entry }) => entry.data.split(': ')[0]);
    expect(findings).toEqual(['AwsSolutions-IAM5[Resource::arn:aws:s3:::b/*]']);
    expect(JSON.stringify(template)).not.toContain('cdk_nag');
  });
});

test('grantPlan gives only the alias and reads', () => {
  const { app, stack, provider } = withProvider();
  const role = new iam.Role(new Stack(app, 'Ci'), 'Role', { assumedBy: new iam.AccountRootPrincipal() });
  provider.grantPlan(role);
  const statements = synthesize(Stack.of(role)).sole('AWS::IAM::Policy').PolicyDocument.Statement;
  expect(
    statements.filter(({ Action }) => ![Action].flat().every((name) => /:(Describe|Get|List)/.test(name))),
  ).toEqual([
    { Effect: 'Allow', Action: 'lambda:InvokeFunction', Resource: expect.stringMatching(/GatewayFunction.*:plan$/) },
  ]);
  expect(synthesize(stack).sole('AWS::Lambda::Alias')).toMatchObject({ Name: 'plan', FunctionVersion: '$LATEST' });
});

describe('the way into the cluster', () => {
  test("a cluster's name gives a kubeconfig, an access entry and a rule to the control plane", () => {
    const config = template.only('Custom::KubeConfig');
    expect(template.sole('Custom::KubeGet')).toMatchObject({ KubeConfigPath: `<${config}>`, ClusterName: 'prod' });
    expect(template.sole('AWS::EKS::AccessEntry')).toMatchObject({
      ClusterName: 'prod',
      PrincipalArn: template.propertiesOf(functionId('Manifest')).Role,
      AccessPolicies: [{ PolicyArn: 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy' }],
    });
    expect(template.sole('AWS::EC2::SecurityGroupIngress')).toMatchObject({
      GroupId: `<${config}.ClusterSecurityGroupId>`,
      SourceSecurityGroupId: template.propertiesOf(functionId('Manifest')).VpcConfig.SecurityGroupIds[0],
      FromPort: 443,
    });
  });

  test('an existing kubeconfig is read where it is, and nothing is made for it', () => {
    const { stack, vpc } = withVpc();
    const provider = new KubeProvider(stack, 'Kube', { vpc, kubeConfig: existingConfig(stack) });
    new KubeManifest(stack, 'Manifest', { provider, manifest: configMap });
    const found = synthesize(stack);
    for (const type of ['AWS::KMS::Key', 'AWS::S3::Bucket', 'Custom::KubeConfig', 'AWS::EKS::AccessEntry']) {
      expect(found.idsOf(type)).toEqual([]);
    }
    expect(found.sole('Custom::KubeManifest')).toMatchObject({
      KubeConfigPath: 's3://configs/prod',
      KubeConfigKmsContext: 'shop',
    });
    expect(found.allowing('s3:GetObject')).toMatchObject([{ Resource: ['arn:aws:s3:::configs/prod'] }]);
    expect(found.allowing('kms:Decrypt')).toMatchObject([{ Resource: [KEY_ARN] }]);
    expect(JSON.stringify(provider.node.metadata)).toContain('Set clusterSecurityGroup');
  });

  test('an entry that is confined to namespaces keeps the inventory in the first', () => {
    const { stack, provider } = withProvider({ accessNamespaces: ['shop', 'jobs'] });
    new KubeManifest(stack, 'Manifest', { provider, manifest: configMap });
    const found = synthesize(stack);
    expect(found.sole('AWS::EKS::AccessEntry').AccessPolicies[0].AccessScope).toEqual({
      Type: 'namespace',
      Namespaces: ['shop', 'jobs'],
    });
    expect(found.sole('Custom::KubeManifest').StateNamespace).toBe('shop');
  });

  test('a cluster that was imported by name alone has its security group looked up', () => {
    const { stack, vpc } = withVpc();
    const cluster = eks.Cluster.fromClusterAttributes(stack, 'Cluster', { clusterName: 'prod' });
    new KubeProvider(stack, 'Kube', { cluster, vpc });
    expect(synthesize(stack).sole('AWS::EC2::SecurityGroupIngress').GroupId).toMatch(/^<KubeKubeConfig/);
  });

  test('with no NAT, the endpoints serve the isolated subnets and admit the whole VPC', () => {
    const stack = new Stack(newApp(), 'Shop', { env: { account: '123456789012', region: 'cn-north-1' } });
    const subnetConfiguration = [{ name: 'Isolated', subnetType: ec2.SubnetType.PRIVATE_ISOLATED }];
    const vpc = new ec2.Vpc(stack, 'Vpc', { availabilityZones: ['cn-north-1a', 'cn-north-1b'], subnetConfiguration });
    new KubeProvider(stack, 'Kube', { vpc, clusterName: 'prod', vpcEndpoints: ['s3', 'kms', 'eks'] });
    const found = synthesize(stack);
    const refs = (type) => found.idsOf(type).map((id) => `<${id}>`);
    expect(found.idsOf('AWS::EC2::VPCEndpoint').map(found.propertiesOf)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          ServiceName: 'com.amazonaws.cn-north-1.s3',
          RouteTableIds: refs('AWS::EC2::RouteTable'),
        }),
        expect.objectContaining({ ServiceName: 'com.amazonaws.cn-north-1.kms', SubnetIds: refs('AWS::EC2::Subnet') }),
        expect.objectContaining({ ServiceName: 'cn.com.amazonaws.cn-north-1.eks', PrivateDnsEnabled: true }),
      ]),
    );
    const group = found.idsOf('AWS::EC2::SecurityGroup').find((id) => id.includes('Endpoints'));
    expect(found.propertiesOf(group).SecurityGroupIngress).toMatchObject([
      { CidrIp: expect.stringMatching(/CidrBlock/), ToPort: 443 },
    ]);
  });
});

test.each([
  [{ clusterName: undefined }, 'Shop/Kube: Set cluster, clusterName or kubeConfig'],
  [{ vpc: undefined }, 'Set vpc'],
  [{ clusterName: 'arn:aws:eks:us-east-1:123456789012:cluster/prod' }, 'not its ARN'],
  [{ createAccessEntry: false, accessNamespaces: ['shop'] }, 'none is created'],
  [{ accessNamespaces: [] }, 'must name a namespace'],
  [{ vpcEndpoints: ['ec2'] }, '"ec2" is not one of s3, kms'],
  [{ vpcSubnets: { subnetType: ec2.SubnetType.PUBLIC } }, 'public subnet'],
])('a provider with %p fails at synth time', (props, message) => {
  expect(() => withProvider(props)).toThrow(message);
});

test('the FIPS setting reaches every function, and a proxy only the workers', () => {
  const environment = { AWS_USE_FIPS_ENDPOINT: 'true', HTTPS_PROXY: 'http://proxy.example' };
  const template = synthesize(withProvider({ environment }).stack);
  const having = (name) =>
    template.idsOf(FUNCTION).filter((id) => template.propertiesOf(id).Environment?.Variables[name]);
  expect([having('AWS_USE_FIPS_ENDPOINT').length, having('HTTPS_PROXY').length]).toEqual([4, 2]);
});
