// A CDK app, and a cluster that is not empty.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { App, CfnOutput, CfnResource, Fn, NestedStack, Stack, Stage } from 'aws-cdk-lib';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { readInputs } from '../../../cli/try/inputs.ts';
import { configMap, file, runCli, scratch } from '../command.ts';

const ACCESS = { ServiceToken: 'gateway', ClusterName: 'prod' };
const custom = (scope, id, type, properties) =>
  new CfnResource(scope, id, { type: `Custom::${type}`, properties: { ...ACCESS, ...properties } });

function synth(name, build) {
  const outdir = join(scratch, name);
  const app = new App({ outdir });
  build(app);
  app.synth();
  return outdir;
}

const shop = (version) => (app) => {
  const [web, base] = [new Stack(app, 'Web'), new Stack(app, 'Base')];
  const subnet = new CfnResource(base, 'Subnet', {
    type: 'AWS::EC2::Subnet',
    properties: { VpcId: 'vpc-0123456789abcdef0', CidrBlock: '10.0.0.0/24' },
  });
  new CfnOutput(base, 'Version', { value: version });
  const inner = new NestedStack(web, 'Inner');
  const asset = new Asset(inner, 'File', { path: file(`${version}.json`, configMap('from-asset', { version })) });
  custom(inner, 'FromAsset', 'KubeManifest', { Url: version === 'v1' ? asset.s3ObjectUrl : asset.httpUrl });
  const data = { subnet: subnet.ref, version: Fn.getStackOutput('Base', 'Version') };
  const settings = custom(web, 'Settings', 'KubeManifest', {
    Manifest: configMap('settings', data),
    Attributes: { Data: { JsonPath: '{.data.subnet} {.data.version}' } },
  });
  new CfnOutput(web, 'Data', { value: settings.getAtt('Data').toString() });
  const stack = new Stack(new Stage(app, 'Prod'), version === 'v1' ? 'Dropped' : 'Added');
  custom(stack, 'Own', 'KubeManifest', { Manifest: configMap(version) });
};

test.concurrent("an app's stacks run in order, with nested stacks, assets and each other's values", async () => {
  const { code, stdout, stderr } = await runCli(['try', synth('v1', shop('v1')), synth('v2', shop('v2')), '--json']);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const { operations, leftovers, events, warnings } = JSON.parse(stdout);
  expect(operations.map(({ action, stack }) => `${action} ${stack}`)).toEqual([
    ...['create Base', 'create Web', 'create Prod-Dropped', 'update Base', 'update Web', 'create Prod-Added'],
    ...['delete Prod-Dropped', 'delete Prod-Added', 'delete Web', 'delete Base'],
  ]);
  expect(operations[1].outputs.Data).toMatch(/^subnet-[0-9a-f]{17} v1$/);
  expect(operations[4].outputs.Data).toBe(operations[1].outputs.Data.replace('v1', 'v2'));
  expect(events).toContainEqual(expect.objectContaining({ logicalId: 'FromAsset', status: 'UPDATE_COMPLETE' }));
  expect({ leftovers, warnings }).toEqual({ leftovers: [], warnings: [] });
  expect(stderr).toContain('Skipped 1 resource that the sandbox does not make: Subnet (AWS::EC2::Subnet)');
  expect(stderr).not.toContain('SKIPPED');
});

test.concurrent("the cluster starts with EKS's objects and the user's, and a long wait says what it is for", async () => {
  const live = file(
    'live/objects.yaml',
    `apiVersion: example.com/v1
kind: Widget
metadata: {name: theirs, namespace: shop}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: v1
kind: Secret
metadata: {name: old, namespace: shop, resourceVersion: "7", uid: 0a0a0a0a-0000-4000-8000-000000000000}
stringData: {key: hunter2}`,
  );
  const access = 'ServiceToken: gateway, ClusterName: prod';
  const template = (more) => `Transform: AWS::LanguageExtensions
Parameters:
  Names: {Type: CommaDelimitedList}
Resources:
  Fn::ForEach::Reads:
    - Name
    - !Ref Names
    - Get&{Name}:
        Type: Custom::KubeGet
        Properties: {${access}, Name: !Ref Name, Namespace: kube-system, JsonPath: .metadata.name, Timeout: 0}
  Adopted:
    Type: Custom::KubeManifest
    Properties:
      {${access}, Adopt: true, OnDelete: Delete, Manifest: {apiVersion: example.com/v1, kind: Widget, metadata: {name: theirs, namespace: shop}}}
  Key:
    Type: Custom::KubeGet
    Properties: {${access}, Name: secret/old, Namespace: shop, JsonPath: .data.key}
${more}
Outputs:
  Key: {Value: !GetAtt Key.Value}`;
  file('hooked/Chart.yaml', { apiVersion: 'v2', name: 'hooked', version: '1.0.0' });
  file('hooked/templates/hook.yaml', {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'migrate', annotations: { 'helm.sh/hook': 'pre-install' } },
    spec: {
      restartPolicy: 'Never',
      schedulingGates: [{ name: 'example.com/never' }],
      containers: [{ name: 'a', image: 'a' }],
    },
  });
  const slow = `  Slow: {Type: Custom::KubeGet, Properties: {${access}, Name: cm/never, JsonPath: .data, Timeout: 20}}
  Hooked: {Type: Custom::HelmRelease, Properties: {${access}, Chart: s3://charts/hooked.tgz, TimeoutMinutes: 0.4}}`;
  const values = file('values.json', ['Names=deploy/coredns,ds/aws-node,ds/kube-proxy,cm/aws-auth,sc/gp2']);
  const versions = [file('eks.yaml', template('')), file('slow.yaml', template(slow))];
  const { stdout, stderr } = await runCli([
    'try',
    ...versions,
    '--s3',
    join(scratch, 'hooked'),
    '--existing',
    join(live, '..'),
    '--parameters',
    values,
  ]);
  expect(stdout.match(/Get\w+ +Custom::KubeGet +CREATE_COMPLETE/g)).toHaveLength(5);
  expect(stdout).toMatch(/Slow +Custom::KubeGet +waiting: +ConfigMap\/default\/never does not exist/);
  expect(stdout).toMatch(/Hooked .* waiting: .*the pre-install hook Pod\/default\/migrate has not finished/);
  expect(stdout).toMatch(/\nThere before the stack, and deleted with it\n {2}Widget\/shop\/theirs\n$/);
  expect(stderr.match(/^warning: .*NoEcho.*/gm)).toEqual([
    expect.stringMatching(/eks\.yaml:\d+: the output Key holds Key\.Value, which is NoEcho/),
    expect.stringMatching(/slow\.yaml:\d+: the output Key holds/),
  ]);
});

test('stages that are copies of each other get a cluster each, and --stack brings what a stack needs', async () => {
  const folder = synth('stages', (app) => {
    const fill = (scope, id) => custom(new Stack(scope, id), 'A', 'KubeManifest', { Manifest: configMap('a') }).stack;
    fill(app, 'Shared');
    for (const stage of ['Dev', 'Prod'].map((id) => new Stage(app, id))) {
      fill(stage, 'Web').addStackDependency(fill(stage, 'Db'));
    }
    fill(new Stage(app, 'Tools'), 'Ci');
  });
  const namesIn = async (options) =>
    (await readInputs([folder], options)).rounds.map(({ versions }) => versions[0].map(({ name }) => name).join(' '));
  expect(await namesIn({})).toEqual(['Shared Dev-Db Dev-Web Tools-Ci', 'Shared Prod-Db Prod-Web']);
  expect(await namesIn({ stack: 'Prod/Web' })).toEqual(['Prod-Db Prod-Web']);
});

test('on another system it says so, and installs nothing', async () => {
  const cache = join(scratch, 'cache');
  const asMac = file('mac.cjs', "Object.defineProperty(process, 'platform', { value: 'darwin' });");
  const env = { NODE_OPTIONS: `--require ${asMac}`, CFN_KUBE_CACHE: cache };
  expect(await runCli(['try', 'templates/examples/hello.yaml'], env)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: The sandbox runs only on Linux .* this is macOS.*\n$/),
  });
  expect(existsSync(cache)).toBe(false);
});
