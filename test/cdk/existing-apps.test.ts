import { describe, expect, test } from '@jest/globals';
import { NestedStack, Stack } from 'aws-cdk-lib';
import * as eks from 'aws-cdk-lib/aws-eks';
import * as kms from 'aws-cdk-lib/aws-kms';
import * as s3 from 'aws-cdk-lib/aws-s3';
import * as secretsmanager from 'aws-cdk-lib/aws-secretsmanager';
import { KubeManifest, KubeProvider } from '../../cdk/index.ts';
import { withCluster } from './clusters.ts';
import { configMap, synthesize, warningsIn, withProvider } from './support.ts';

describe('a cluster that takes no access entry', () => {
  test('the workers assume the role that created it, which outlives every resource', () => {
    const { stack, cluster } = withCluster();
    const provider = new KubeProvider(stack, 'Kube', { cluster });
    new KubeManifest(stack, 'Manifest', { provider, manifest: configMap });
    const { idsOf, sole, only, outliving, propertiesOf, statementsOf } = synthesize(stack);
    const creator = idsOf('AWS::IAM::Role').find((id) => id.includes('CreationRole'));
    expect(idsOf('AWS::EKS::AccessEntry')).toEqual([]);
    expect(sole('Custom::KubeManifest').RoleArn).toBe(`<${creator}.Arn>`);
    expect(JSON.stringify(propertiesOf(creator).AssumeRolePolicyDocument)).toContain('<KubeWorkersRole');
    expect(statementsOf((role) => role.includes('WorkersRole'))).toContainEqual(
      expect.objectContaining({ Action: ['sts:AssumeRole'], Resource: [`<${creator}.Arn>`] }),
    );
    expect([...outliving(only('Custom::KubeManifest'))]).toEqual(
      expect.arrayContaining([creator, only('AWS::EKS::Nodegroup'), only('Custom::AWSCDK-EKS-KubernetesResource')]),
    );
  });

  test('what cannot work is reported with the remedy, and an entry that is insisted on is made', () => {
    const { app, stack, cluster } = withCluster();
    const remedy = 'API_AND_CONFIG_MAP';
    expect(() => new KubeProvider(stack, 'Team', { cluster, accessNamespaces: ['shop'] })).toThrow(remedy);
    expect(() => new KubeProvider(new Stack(app, 'Other'), 'Kube', { cluster })).toThrow(remedy);
    const provider = new KubeProvider(stack, 'Kube', { cluster, createAccessEntry: true });
    expect(provider.node.tryFindChild('AccessEntry')).toBeDefined();
    expect(warningsIn(provider)).toEqual([expect.stringContaining(remedy)]);
  });
});

test('node groups count whenever and wherever they are added, unless they wait for the resource', () => {
  const { stack, cluster } = withCluster({ defaultCapacity: 0, authenticationMode: eks.AuthenticationMode.API });
  const provider = new KubeProvider(stack, 'Kube', { cluster });
  const [, network] = ['Web', 'Network'].map((id) => new KubeManifest(stack, id, { provider, manifest: configMap }));
  const label = new KubeManifest(stack, 'Label', { provider, manifest: configMap });
  cluster.addNodegroupCapacity('Late');
  new eks.Nodegroup(stack, 'Apart', { cluster });
  cluster.addNodegroupCapacity('Plugged').node.addDependency(network);
  cluster.addNodegroupCapacity('Labelled', { labels: { a: label.objectName } }).node.addDependency(network);
  new eks.CfnNodegroup(stack, 'Foreign', { clusterName: 'other', nodeRole: 'arn:aws:iam::1:role/a', subnets: ['a'] });

  const { idsOf, outliving } = synthesize(stack);
  const groupsBefore = (name) => {
    const before = outliving(idsOf('Custom::KubeManifest').find((id) => id.startsWith(name)));
    const groups = idsOf('AWS::EKS::Nodegroup').filter((id) => before.has(id));
    return groups.map((id) => /Late|Apart|Plugged|Labelled|Foreign/.exec(id)[0]).sort();
  };
  expect(groupsBefore('Web')).toEqual(['Apart', 'Labelled', 'Late', 'Plugged']);
  expect(groupsBefore('Network')).toEqual(['Apart', 'Late']);
  expect(groupsBefore('Label')).toEqual(['Apart', 'Late', 'Plugged']);
});

describe('a grant of what another stack makes', () => {
  const READ = 'secretsmanager:GetSecretValue';

  test('is in that stack if it uses the provider, and its resources wait for it', () => {
    const { app, stack, provider } = withProvider();
    const other = new Stack(app, 'Other');
    new secretsmanager.Secret(other, 'Db', { encryptionKey: new kms.Key(other, 'Key') }).grantRead(provider);
    new s3.Bucket(other, 'Charts').grantRead(provider, 'charts/*');
    new kms.Key(other, 'Values').grantDecrypt(provider);
    new KubeManifest(other, 'Manifest', { provider, manifest: configMap });
    const found = synthesize(other);
    expect(found.allowing(READ)).toMatchObject([{ Resource: [expect.stringMatching(/^<Db/)] }]);
    expect(found.sole('AWS::IAM::Policy').Roles).toEqual([expect.stringContaining('WorkersRole')]);
    expect(found.outliving(found.only('Custom::KubeManifest'))).toContain(found.only('AWS::IAM::Policy'));
    expect(stack.dependencies).toEqual([]);
  });

  test('is in a nested stack that uses the provider', () => {
    const { stack, provider } = withProvider();
    const nested = new NestedStack(stack, 'Nested');
    new secretsmanager.Secret(nested, 'Db').grantRead(provider);
    new KubeManifest(nested, 'Manifest', { provider, manifest: configMap });
    expect(synthesize(stack).allowing(READ)).toEqual([]);
    expect(nested.node.children.filter(({ document }) => document?.isEmpty === false)).toHaveLength(1);
  });

  test("stays in the provider's stack if that can wait for the other", () => {
    const { app, stack, provider } = withProvider();
    const other = new Stack(app, 'Other');
    new secretsmanager.Secret(other, 'Db').grantRead(provider);
    expect(synthesize(stack).allowing(READ)).toMatchObject([{ Resource: [expect.stringMatching(/^<Other:/)] }]);
    expect(synthesize(other).idsOf('AWS::IAM::Policy')).toEqual([]);
  });
});
