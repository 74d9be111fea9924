// Where the sandbox is unlike AWS, a run makes up for it or says so.
import { expect, test } from '@jest/globals';
import { clusterWarnings } from '../../../cli/try/clusters.ts';
import { readInputs } from '../../../cli/try/inputs.ts';
import { isLoopbackAddress } from '../../../cli/try/own-cluster.ts';
import { configMap, file, runCli } from '../command.ts';

const manifest = (Manifest, rest) => ({
  Type: 'Custom::KubeManifest',
  Properties: { ServiceToken: 'gateway', ClusterName: 'prod', Manifest, ...rest },
});
const cluster = (Properties) => ({ Type: 'AWS::EKS::Cluster', Properties });
const nodePool = (spec = {}) => ({ apiVersion: 'karpenter.sh/v1', kind: 'NodePool', metadata: { name: 'a' }, spec });
const inputsOf = (Resources, rest) => readInputs([file('app.json', { Resources, ...rest })], {});

test("a stack's own secret and Auto Mode's kinds are there, and a renamed provider fails the update", async () => {
  const reference = (secret, key) => ({ 'Fn::Sub': `{{resolve:secretsmanager:\${${secret}}:SecretString:${key}}}` });
  const stringData = {
    user: reference('Login', 'user'),
    password: reference('Login', 'password'),
    named: '{{resolve:secretsmanager:shop/token}}',
    managed: reference('Db.MasterUserSecret.SecretArn', 'password'),
  };
  const version = (gateway) =>
    file(`${gateway}.json`, {
      Resources: {
        Cluster: cluster({ Version: '1.36', ComputeConfig: { Enabled: true } }),
        [gateway]: { Type: 'AWS::Lambda::Function' },
        Db: { Type: 'AWS::RDS::DBInstance' },
        Token: { Type: 'AWS::SecretsManager::Secret', Properties: { Name: 'shop/token' } },
        Login: {
          Type: 'AWS::SecretsManager::Secret',
          Properties: {
            GenerateSecretString: { SecretStringTemplate: '{"user":"app"}', GenerateStringKey: 'password' },
          },
        },
        App: {
          ...manifest([{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData }, nodePool()], {
            ServiceToken: { 'Fn::GetAtt': `${gateway}.Arn` },
            Wait: true,
          }),
          DependsOn: 'Token',
        },
      },
    });
  const { code, stdout } = await runCli(['try', version('Gateway'), version('Renamed'), '--json', '--diff']);
  const { operations, warnings, leftovers } = JSON.parse(stdout);
  expect(operations).toMatchObject([
    { status: 'CREATE_COMPLETE' },
    {
      status: 'UPDATE_ROLLBACK_COMPLETE',
      reason: expect.stringContaining('Modifying service token is not allowed'),
      diff: expect.arrayContaining([expect.objectContaining({ resource: 'App', willFail: true })]),
    },
    { status: 'DELETE_COMPLETE' },
  ]);
  expect(warnings).toContainEqual(expect.stringContaining('Cluster is Kubernetes 1.36, and this run is on 1.34'));
  expect([code, leftovers]).toEqual([1, []]);
});

test.each([
  [{ A: cluster({ Version: '1.34' }), B: manifest(configMap('a')) }, undefined],
  [{ A: { Type: 'Custom::AWSCDK-EKS-Cluster', Properties: { Config: { version: '1.31' } } } }, 'A is Kubernetes 1.31'],
  [{ A: cluster({}), B: cluster({}) }, 'has 2 clusters'],
  [{ A: manifest(configMap('a')), B: manifest(configMap('a'), { ClusterName: 'test' }) }, 'has 2 clusters'],
  [
    Object.fromEntries(
      ['Blue', 'Green'].map((Ref) => [`In${Ref}`, manifest(configMap('a'), { ClusterName: { Ref } })]),
    ),
    'has 2 clusters',
  ],
])('the clusters of %j give the warning %s', async (Resources, warning) => {
  const { resources } = await inputsOf(Resources, {
    Parameters: { Blue: { Type: 'String' }, Green: { Type: 'String' } },
  });
  expect(clusterWarnings(resources, '1.34')).toEqual(warning ? [expect.stringContaining(warning)] : []);
});

test('a kind that nothing brings is refused at once, unless it shows that the cluster has Auto Mode', async () => {
  const Pool = manifest(nodePool());
  const auto = manifest(nodePool({ template: { spec: { nodeClassRef: { group: 'eks.amazonaws.com' } } } }));
  for (const resources of [{ Pool }, { Pool: auto, Plain: cluster({}) }])
    await expect(inputsOf(resources)).rejects.toThrow(
      /Pool: nothing in this run brings the CRD of NodePool.*--existing/,
    );
  const crdsOf = async (resources) => (await inputsOf(resources)).existing.map(({ metadata }) => metadata.name);
  expect(await crdsOf({ auto })).toContain('nodepools.karpenter.sh');
  const Properties = { ServiceToken: 'a', ClusterName: 'prod', Chart: 's3://charts/karpenter.tgz' };
  expect(await crdsOf({ Pool, Karpenter: { Type: 'Custom::HelmRelease', Properties } })).toEqual([]);
});

test('only this machine counts as loopback', () => {
  const addresses = ['127.0.0.1', '127.8.0.1', '::1', '0.0.0.0', '128.0.0.1', '192.0.2.1', '2001:db8::1'];
  expect(addresses.filter(isLoopbackAddress)).toEqual(addresses.slice(0, 4));
});
