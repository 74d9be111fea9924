import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { Aspects, CfnOutput, Duration, Fn, RemovalPolicies, RemovalPolicy, Stack, Stage } from 'aws-cdk-lib';
import * as ecr from 'aws-cdk-lib/aws-ecr';
import * as eks from 'aws-cdk-lib/aws-eks';
import * as eksV2 from 'aws-cdk-lib/aws-eks-v2';
import * as iam from 'aws-cdk-lib/aws-iam';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { KubectlTakeover, KubeProvider } from '../../cdk/index.ts';
import { readArchive } from '../../lambdas/helm/chart/archive.ts';
import { importCluster, withCluster, withClusterV2 } from './clusters.ts';
import { inspect, newApp, synthesize, warningsIn, withImportedProvider } from './support.ts';

const KUBECTL_TYPE = /^Custom::AWSCDK-EKS-(Kubernetes|HelmChart)/;
const HELLO = join(import.meta.dirname, '../../templates/examples/charts/hello');
const configMap = (name = 'a') => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const kubectlIds = ({ body }) => Object.keys(body.Resources).filter((id) => KUBECTL_TYPE.test(body.Resources[id].Type));
const takeOver = (scope, provider, props = {}) =>
  Aspects.of(scope).add(new KubectlTakeover({ provider, step: 'adopt', ...props }));

describe('an app with every kind of resource', () => {
  function shop(step) {
    const { app, stack, cluster } = withCluster({ albController: { version: eks.AlbControllerVersion.V2_8_2 } });
    const provider = new KubeProvider(stack, 'Kube', { cluster });
    const config = cluster.addManifest('Config', configMap());
    const web = cluster.addHelmChart('Web', { chart: 'web', repository: 'https://a', values: { replicas: 2 } });
    web.node.addDependency(config);
    cluster.addNodegroupCapacity('Plugged').node.addDependency(config);
    const repository = `oci://${new ecr.Repository(stack, 'Charts').repositoryUri}`;
    cluster.addHelmChart('Oci', {
      chart: 'x',
      repository,
      version: '1.0.0',
      atomic: true,
      timeout: Duration.minutes(9),
    });
    cluster.addHelmChart('Local', { chartAsset: new Asset(stack, 'Hello', { path: HELLO }), skipCrds: true });
    cluster.awsAuth.addUserMapping(new iam.User(stack, 'User'), { groups: ['view'], username: 'a "b"' });
    cluster.awsAuth.addAccount('111122223333');
    const patches = { applyPatch: { spec: { replicas: 3 } }, restorePatch: { spec: { replicas: 2 } } };
    const patch = { cluster, resourceName: 'deployment/coredns', removalPolicy: RemovalPolicy.RETAIN, ...patches };
    new eks.KubernetesPatch(stack, 'Dns', patch);
    const address = cluster.getServiceLoadBalancerAddress('web');
    new CfnOutput(stack, 'Address', { value: address });
    stack.exportValue(address);
    if (step) takeOver(app, provider, { step });
    RemovalPolicies.of(web).destroy({ priority: 900 });
    return { ...synthesize(stack), outdir: app.outdir, warnings: warningsIn(stack) };
  }
  const [before, retained, adopted] = [undefined, 'retain', 'adopt'].map(shop);
  const idOf = (part, template = before) => Object.keys(template.body.Resources).find((id) => part.test(id));
  const sent = (part) => adopted.propertiesOf(`${kubectlIds(before).find((id) => part.test(id))}Kube`);

  test('retain changes nothing of them but their policies', () => {
    expect(kubectlIds(before)).toHaveLength(9);
    const policies = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };
    for (const id of kubectlIds(before)) {
      expect(retained.body.Resources[id]).toEqual({ ...before.body.Resources[id], ...policies });
    }
  });

  test('adopt leaves no kubectl resource, and every other as it was', () => {
    expect(kubectlIds(adopted)).toEqual([]);
    for (const id of Object.keys(before.body.Resources).filter((each) => !kubectlIds(before).includes(each))) {
      expect(adopted.body.Resources[id].Properties).toEqual(retained.body.Resources[id].Properties);
    }
  });

  test('dependencies, attributes, exports and removal policies follow, with no cycle', () => {
    const newId = (id) => (kubectlIds(before).includes(id) ? `${id}Kube` : id);
    for (const [id, needs] of before.graph) {
      const outliving = adopted.outliving(newId(id));
      expect(needs.map(newId).filter((need) => !outliving.has(need) && !need.includes('KubectlProvider'))).toEqual([]);
      expect(outliving).not.toContain(newId(id));
    }
    expect(Object.keys(adopted.body.Outputs)).toEqual(Object.keys(before.body.Outputs));
    expect(adopted.body.Outputs.Address.Value['Fn::GetAtt']).toEqual([adopted.only('Custom::KubeGet'), 'Value']);
    expect(adopted.body.Resources[idOf(/^Dns/, adopted)].DeletionPolicy).toBe('Retain');
    expect(adopted.body.Resources[idOf(/chartWeb/, adopted)].DeletionPolicy).toBe('Delete');
    expect(adopted.outliving(idOf(/chartWeb/, adopted))).toContain(idOf(/AwsAuthmanifest\w{8}Kube/, adopted));
  });

  test('manifests, patches and values keep their text, and releases their names', () => {
    const old = (part) => before.propertiesOf(idOf(part));
    const owning = { Adopt: true, OwnAdopted: true, Namespace: 'default', Wait: false };
    expect(sent(/manifestConfig/)).toMatchObject({ ...owning, Manifest: old(/manifestConfig/).Manifest });
    expect(sent(/manifestConfig/)).not.toHaveProperty('PruneLabel');
    expect(sent(/manifestConfig/).AdoptLabel).toBe(old(/manifestConfig/).PruneLabel);
    expect(sent(/chartWeb/)).toMatchObject({
      ...owning,
      Name: old(/chartWeb/).Release,
      Chart: 'web',
      RepoUrl: 'https://a',
      ValueYaml: '{"replicas":2}',
      ServerSideApply: false,
    });
    expect(sent(/^Dns/)).toMatchObject({ Name: 'deployment/coredns', RestorePatch: '{"spec":{"replicas":2}}' });
    expect(sent(/Address/)).toMatchObject({
      Name: 'service/web',
      JsonPath: '{.status.loadBalancer.ingress[0].hostname}',
      Timeout: 300,
    });
  });

  test('an OCI repository is the chart, which the workers may pull; a chart asset becomes an archive', () => {
    const arn = 'arn:aws:ecr:eu-west-1:111122223333:repository/charts';
    const id = idOf(/^Charts/);
    const { propertiesOf, allowing } = inspect(JSON.stringify(adopted.body), { [id]: 'charts', [`${id}.Arn`]: arn });
    const oci = propertiesOf(idOf(/chartOci/, adopted));
    expect(oci).toMatchObject({ Version: '1.0.0', Wait: true, TimeoutMinutes: 9 });
    expect([oci.Chart, oci.RepoUrl]).toEqual(['oci://111122223333.dkr.ecr.eu-west-1.amazonaws.com/charts', undefined]);
    expect(allowing('ecr:BatchGetImage')).toMatchObject([{ Resource: [arn] }]);

    const { Chart, Crds } = sent(/chartLocal/);
    const archive = readFileSync(join(adopted.outdir, `asset.${Chart.split('/').at(-1)}`));
    expect([readArchive(archive, 'it').chart.name, Crds]).toEqual(['hello', 'Skip']);
  });

  test('aws-auth is merged entry by entry', () => {
    const { Users, Manifest } = sent(/AwsAuth/);
    const node = { Username: 'system:node:{{EC2PrivateDNSName}}', Groups: ['system:bootstrappers', 'system:nodes'] };
    expect(Manifest).toBeUndefined();
    expect(Users).toEqual([
      { Arns: [expect.stringMatching(/^<ClusterNodegroupDefault.*Arn>$/)], ...node },
      { Arns: [expect.stringMatching(/^<ClusterNodegroupPlugged.*Arn>$/)], ...node },
      { Arns: [expect.stringMatching(/^<User.*Arn>$/)], Username: 'a "b"', Groups: ['view'] },
    ]);
    const { Patch } = adopted.propertiesOf(idOf(/AwsAuthmanifestAccounts/, adopted));
    expect(JSON.parse(Patch)).toEqual({ data: { mapAccounts: '["111122223333"]' } });
  });

  test('a chart with no version needs no warning, since its release keeps the one that it has', () => {
    expect(retained.warnings).toEqual([]);
  });
});

test('aws-eks-v2, another stack and an escape hatch are taken over; the exports that a rollback needs stay', () => {
  const { app, stack, cluster } = withClusterV2();
  const provider = new KubeProvider(stack, 'Kube', { cluster });
  const other = new Stack(app, 'Other');
  const manifest = new eks.KubernetesManifest(other, 'Config', {
    cluster: importCluster(other, 'Same', cluster.clusterName),
    manifest: [configMap()],
  });
  manifest.node.defaultChild.addPropertyOverride('Manifest', JSON.stringify([configMap('overridden')]));
  new eksV2.HelmChart(other, 'Web', { cluster, chart: 'https://a/web.tgz', release: 'web' });
  cluster.addServiceAccount('Account');
  takeOver(app, provider);
  const [own, theirs] = [synthesize(stack), synthesize(other)];
  expect([...kubectlIds(own), ...kubectlIds(theirs)]).toEqual([]);
  expect(theirs.sole('Custom::KubeManifest').Manifest).toContain('overridden');
  expect(theirs.sole('Custom::HelmRelease').ServiceToken).toMatch(/^<Shop:.*Gateway/);
  expect(Object.keys(own.body.Outputs).join()).toContain('KubectlProvider');
});

describe('an override', () => {
  const chart = (cluster) => cluster.addHelmChart('Web', { chart: 'x', repository: 'oci://a/web', atomic: true });
  const manifest = (cluster) => cluster.addManifest('Config', configMap());
  const patch = (cluster) =>
    new eks.KubernetesPatch(cluster, 'Dns', { cluster, resourceName: 'svc/a', applyPatch: {}, restorePatch: {} });
  const value = (cluster) =>
    new eks.KubernetesObjectValue(cluster, 'Ip', { cluster, objectType: 'svc', objectName: 'a', jsonPath: '.a' });

  function sent(add, overrides) {
    const { stack, provider } = withImportedProvider();
    const resource = add(importCluster(stack, 'Cluster', 'prod')).node.findChild('Resource').node.defaultChild;
    for (const [name, given] of Object.entries(overrides)) resource.addPropertyOverride(name, given);
    takeOver(stack, provider);
    return synthesize(stack).propertiesOf(stack.resolve(resource.logicalId));
  }

  test.each([
    [chart, { ServerSideApply: true, Wait: false, SkipSchemaValidation: true, OnDelete: 'Retain' }],
    [chart, { Patches: [{ Target: 'Service/web', Patch: '{}' }], Recreate: true }],
    [manifest, { Wait: true, IgnoreFields: ['/data'], Namespace: 'shop', OwnAdopted: false }],
    [patch, { StateNamespace: 'shop' }],
    [value, { TimeoutMinutes: 2 }],
  ])('of one of our properties is sent (%#)', (add, overrides) => {
    expect(sent(add, overrides)).toMatchObject(overrides);
  });

  test('of TimeoutMinutes moves ServiceTimeout too', () => {
    expect(sent(manifest, { TimeoutMinutes: '30' }).ServiceTimeout).toBe('2100');
    expect(sent(manifest, { TimeoutMinutes: Fn.importValue('a') }).ServiceTimeout).toBe('3600');
  });

  test('that was written for the old handler is translated', () => {
    const found = sent(chart, { Values: '{"a":1}', Chart: 'y', RoleArn: 'old', CreateNamespace: true });
    expect(found).toMatchObject({ ValueYaml: '{"a":1}', Chart: 'oci://a/web' });
    expect([found.Values, found.RoleArn, found.CreateNamespace]).toEqual([undefined, undefined, undefined]);
    expect(sent(value, { JsonPath: '.b' }).JsonPath).toBe('{.b}');
  });

  test('is checked', () => {
    expect(() => sent(chart, { OnDelete: 'Keep' })).toThrow('OnDelete must be one of');
  });
});

describe('several clusters', () => {
  function twoClusters(names, props) {
    const { stack, provider } = withImportedProvider();
    const clusters = names.map((name, index) => importCluster(stack, `C${index}`, name));
    for (const cluster of clusters) cluster.addManifest('Config', configMap());
    takeOver(stack, provider, props?.(clusters));
    return { stack, left: () => kubectlIds(synthesize(stack)).map((id) => id.slice(0, 2)) };
  }

  test("only the provider's is taken over", () => {
    expect(twoClusters(['test', 'prod']).left()).toEqual(['C0']);
    expect(twoClusters([Fn.importValue('a'), Fn.importValue('a')]).left()).toEqual([]);
    const none = twoClusters(['test', 'dev']);
    expect(none.left()).toEqual(['C0', 'C1']);
    expect(warningsIn(none.stack)).toEqual(
      ['C0', 'C1'].map((id) => expect.stringMatching(`^Shop/${id}/manifest-Config is left.*another cluster`)),
    );
  });

  test('where that cannot be told, the app must say', () => {
    const names = [Fn.importValue('a'), Fn.importValue('b')];
    expect(twoClusters(names).left).toThrow('Give it clusterName');
    expect(twoClusters(names, ([{ clusterName }]) => ({ clusterName })).left()).toEqual(['C1']);
  });

  test('two stacks may each have a cluster with the same id', () => {
    const { app, stack, cluster } = withCluster();
    const other = withCluster({}, new Stack(app, 'Other'));
    takeOver(app, new KubeProvider(stack, 'Kube', { cluster }));
    expect([stack, other.stack].map((each) => kubectlIds(synthesize(each)).length)).toEqual([0, 1]);
  });
});

describe('the first step refuses', () => {
  const step = 'retain';

  test('a provider that gets in through aws-auth', () => {
    const { app, stack, cluster } = withCluster();
    const provider = new KubeProvider(stack, 'Kube', { cluster, createAccessEntry: false });
    cluster.awsAuth.addMastersRole(provider.role);
    takeOver(app, provider, { step });
    expect(() => app.synth()).toThrow('gets into the cluster through aws-auth');
  });

  test('a provider that is deployed after what it is to take over', () => {
    const { app, cluster } = withCluster({ authenticationMode: eks.AuthenticationMode.API_AND_CONFIG_MAP });
    takeOver(app, new KubeProvider(new Stack(app, 'Other'), 'Kube', { cluster }), { step });
    expect(() => app.synth()).toThrow("Make the provider in the cluster's stack");
  });

  test('an aspect outside the stage, and an unknown step', () => {
    const app = newApp();
    const attributes = { serviceToken: 'arn:a', clusterName: 'prod' };
    const provider = KubeProvider.fromKubeProviderAttributes(
      new Stack(new Stage(app, 'Prod'), 'Shop'),
      'Kube',
      attributes,
    );
    expect(() => takeOver(app, provider, { step: 'Adopt' })).toThrow("Set step to 'retain'");
    takeOver(app, provider, { step });
    expect(() => app.synth()).toThrow('Aspects.of(stage)');
  });
});
