// Each run that gets past the checks starts a sandbox of its own, so each does as much as it can.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { corpusFile, corpusTest } from '../../support/corpus.ts';
import { configMap, file, runCli, scratch, startCli, volumeClaim } from '../command.ts';

const EXAMPLES = 'templates/examples';

const manifest = (Properties, rest = {}) => ({
  Type: 'Custom::KubeManifest',
  Properties: { ServiceToken: { 'Fn::ImportValue': 'gateway' }, KubeConfigPath: 's3://prod/config', ...Properties },
  ...rest,
});

test('the example is created, updated and deleted with no flags, and shows its generated name', async () => {
  const { code, stdout, stderr } = await runCli([
    'try',
    `${EXAMPLES}/hello.yaml`,
    `${EXAMPLES}/hello-v2.yaml`,
    '--diff',
  ]);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const statuses = [...stdout.matchAll(/(\w+) +Custom::\w+ +(\w+_COMPLETE)/g)].map(
    ([, name, status]) => `${name} ${status}`,
  );
  expect(statuses).toEqual(
    ['Release CREATE', 'Config CREATE', 'Release UPDATE', 'Config UPDATE', 'Config DELETE', 'Release DELETE'].map(
      (step) => `${step}_COMPLETE`,
    ),
  );
  const names = [...stdout.matchAll(/ConfigMapName = (cfn-hello-\w+)/g)].map(([, name]) => name);
  expect(names).toEqual([names[0], names[0]]);
  expect(stdout).toContain(`ServiceName = ${/ReleaseName = (.+)/.exec(stdout)[1]}-web`);
  expect(stdout).toContain('-     spec.replicas: 1\n+     spec.replicas: 2');
  expect(stdout).toContain(`~ change ConfigMap/kube-system/${names[0]}\n+     data.port: "80"\n\n`);
  expect(stdout).toContain('Nothing is left in the cluster.');
  expect(stdout).not.toContain('\u001b');
});

test('stacks join through SSM, an ARN comes from a custom object, and what is kept is told from what leaks', async () => {
  const resources = {
    Retained: manifest({ Manifest: configMap('retained') }, { DeletionPolicy: 'Retain' }),
    Nested: {
      Type: 'AWS::CloudFormation::Stack',
      Properties: {
        TemplateURL: { 'Fn::Sub': 'https://${Bucket}.s3.amazonaws.com/v1/nested/child.json' },
        Parameters: { Name: '{{resolve:ssm:/shop/uploads-claim}}' },
      },
    },
    Stuck: manifest({
      Manifest: { ...configMap('stuck'), metadata: { name: 'stuck', finalizers: ['example.com/never'] } },
      TimeoutMinutes: 0.1,
    }),
  };
  file('nested/child.json', {
    Parameters: { Name: { Type: 'String' } },
    Resources: { Inner: manifest({ Url: 's3://manifests/team/local.json' }) },
    Outputs: { Both: { Value: { 'Fn::Sub': '${Name} ${Inner.name}' } } },
  });
  const app = file('app.json', {
    Parameters: { Bucket: { Type: 'String' } },
    Resources: resources,
    Outputs: { Both: { Value: { 'Fn::GetAtt': 'Nested.Outputs.Both' } } },
  });
  const supporting = ['stateful', 'stateless', 'ack-stand-in', 'cloud-resource'].flatMap((name) => [
    '--with',
    `${EXAMPLES}/${name}.yaml`,
  ]);
  const { code, stdout } = await runCli([
    'try',
    app,
    ...supporting,
    '--s3',
    file('local.json', configMap('local')),
    '--json',
  ]);
  const { operations, outputs, leftovers } = JSON.parse(stdout);
  expect(operations.filter(({ succeeded }) => !succeeded)).toMatchObject([
    { action: 'delete', stack: 'app', reason: expect.stringContaining('example.com/never') },
  ]);
  expect(code).toBe(1);
  expect(operations[1].outputs).toEqual({ Deployment: '/apis/apps/v1/namespaces/shop/deployments/web' });
  expect(operations[3].outputs).toEqual({ QueueArn: 'arn:aws:sqs:us-east-1:123456789012:stand-in' });
  expect(outputs).toEqual({ Both: 'uploads local' });
  const kept = Object.fromEntries(leftovers.map(({ object, kept }) => [object, kept !== undefined]));
  expect(kept).toMatchObject({
    'ConfigMap/default/retained': true,
    'ConfigMap/default/stuck': false,
    'Namespace/shop': true,
    'PersistentVolumeClaim/shop/uploads': true,
    'Queue/default/orders': true,
    'CustomResourceDefinition/queues.sqs.services.k8s.aws': true,
  });
  expect(Object.keys(kept).filter((object) => !object.includes('/kube-system/'))).toHaveLength(6);
});

test('a broken manifest, kubeconfig or KMS context gives one clear message, and the rollback completes', async () => {
  const version = (name, Broken) =>
    file(`${name}.json`, {
      Resources: { Good: manifest({ Manifest: configMap('good', { name }) }), ...(Broken && { Broken }) },
    });
  const broken = (name, properties) =>
    version(name, manifest({ Manifest: [configMap('new'), volumeClaim('new')], ...properties }, { DependsOn: 'Good' }));
  const { code, stdout, stderr } = await runCli([
    'try',
    version('good'),
    broken('manifest', { Manifest: 'kind: ConfigMap\n  data: [' }),
    broken('kubeconfig', { KubeConfigPath: 's3://prod/junk' }),
    broken('context', { KubeConfigKmsContext: 'another' }),
    ...['--s3', `${file('junk', 'not encrypted')}=s3://prod/junk`, '--json'],
  ]);
  const { operations, leftovers, events } = JSON.parse(stdout);
  const rolledBack = (reason) => ({ status: 'UPDATE_ROLLBACK_COMPLETE', reason: expect.stringMatching(reason) });
  expect(operations).toMatchObject([
    { status: 'CREATE_COMPLETE' },
    rolledBack(/^Broken: .*line \d/),
    rolledBack(/^Broken: .*s3:\/\/prod\/junk/),
    rolledBack(/^Broken: .*KubeConfigKmsContext/),
    { status: 'DELETE_COMPLETE' },
  ]);
  expect(events.filter(({ status }) => status.endsWith('FAILED'))).toHaveLength(3);
  expect(stderr.match(/^error: .*/gm)).toEqual([expect.stringContaining(operations[1].reason)]);
  expect({ code, leftovers }).toEqual({ code: 1, leftovers: [] });
});

test("another cluster's export is adopted by a SAM template, and a guessed type shows in try and in its diff", async () => {
  const exported = (name, more = {}) => ({ name, namespace: 'shop', uid: name, resourceVersion: '7', ...more });
  const labels = {
    'batch.kubernetes.io/controller-uid': 'migrate',
    'controller-uid': 'migrate',
    'job-name': 'migrate',
  };
  const pod = { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] };
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name: 'migrate', uid: 'migrate' }];
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const ports = [{ port: 80 }];
  const items = [
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: exported('web'),
      spec: { clusterIP: '172.20.1.2', clusterIPs: ['172.20.1.2'], ports },
    },
    {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: exported('migrate', { labels }),
      spec: {
        selector: { matchLabels: { 'batch.kubernetes.io/controller-uid': 'migrate' } },
        template: { metadata: { labels }, spec: pod },
      },
    },
    { apiVersion: 'v1', kind: 'Pod', metadata: exported('migrate-abcde', { ownerReferences }), spec: pod },
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    },
  ];
  const Adopted = [
    { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports } },
    { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'migrate' }, spec: { template: { spec: pod } } },
  ];
  const version = (name, spec) =>
    file(`${name}.json`, {
      Transform: 'AWS::Serverless-2016-10-31',
      Parameters: { SubnetIds: { Type: 'CommaDelimitedList' } },
      Resources: {
        F: { Type: 'AWS::Serverless::Function' },
        Theirs: manifest({ Namespace: 'shop', Adopt: 'Required', Manifest: Adopted }, { DependsOn: 'FRole' }),
        Widget: manifest({ Manifest: { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'a' }, spec } }),
      },
      Outputs: {
        Role: { Value: { 'Fn::GetAtt': 'FRole.Arn' } },
        Subnet: { Value: { 'Fn::Select': [1, { Ref: 'SubnetIds' }] } },
      },
    });
  const existing = file('export.json', { apiVersion: 'v1', kind: 'List', items });
  const versions = [version('sam', { size: 1 }), version('sam-next', { count: 2 })];
  const { code, stdout, stderr } = await runCli(['try', ...versions, '--existing', existing, '--diff', '--json']);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const { outputs, operations, warnings } = JSON.parse(stdout);
  expect(outputs).toEqual({
    Role: expect.stringMatching(/^arn:aws:iam::\d+:role\//),
    Subnet: expect.stringMatching(/^subnet-/),
  });
  const guess = (path) => expect.stringContaining(`no schema gives the type of ${path} (number)`);
  expect(warnings).toContainEqual(guess('spec.size'));
  expect(operations[1].diff).toMatchObject([{ resource: 'Widget', warnings: [guess('spec.count')] }]);
  expect(stderr).toMatch(
    /Widget \(Custom::KubeManifest\): update\n +warning: .*no schema gives the type of spec\.count/,
  );
});

test('an add-on that fails for its age says which API version is gone', async () => {
  const addOn = (name, apiVersion, kind) =>
    file(`${name}.json`, { Resources: { AddOn: manifest({ Manifest: { apiVersion, kind, metadata: { name } } }) } });
  const { code, stdout } = await runCli([
    'try',
    file('no-add-on.json', { Resources: { Good: manifest({ Manifest: configMap('good') }) } }),
    addOn('calico', 'extensions/v1beta1', 'DaemonSet'),
    addOn('restricted', 'policy/v1beta1', 'PodSecurityPolicy'),
    '--json',
  ]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).operations.flatMap(({ reason }) => reason ?? [])).toEqual([
    expect.stringContaining('does not serve DaemonSet in extensions/v1beta1, but in apps/v1. Use that apiVersion'),
    expect.stringContaining('does not serve PodSecurityPolicy in policy/v1beta1, nor in any other version'),
  ]);
});

test.each([
  [
    'Resources:\n  A:\n    Type: Custom::KubeManifest\n    Properties:\n      ServiceToken: x\n      Manifests: x',
    [],
    /:6: A: Unknown property Manifests: did you mean Manifest\?/,
  ],
  [
    { Resources: { A: manifest({ Manifest: { Ref: 'Missing' } }) } },
    [],
    /:\d+: Missing is not a parameter or a resource/,
  ],
  [
    { Parameters: { Text: { Type: 'String' } }, Resources: { A: manifest({ Manifest: { Ref: 'Text' } }) } },
    [],
    /Give one with -p Text=VALUE/,
  ],
  [{ Resources: { A: manifest({ Manifest: 'x' }) } }, ['-p', 'Stray=1'], /-p Stray is not a parameter/],
  [
    { Resources: { A: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'broken.yaml' } } } },
    [],
    /include itself/,
  ],
])('a broken template gives one line before anything starts (%#)', async (template, flags, message) => {
  const { code, stdout, stderr } = await runCli(['try', file('broken.yaml', template), ...flags]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr.trimEnd().split('\n')).toEqual([expect.stringMatching(message)]);
});

function descendantsOf(pid) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  const living = rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith('Z'));
  const below = (parent) => living.filter(([, ppid]) => ppid === parent).flatMap(([child]) => [child, ...below(child)]);
  return { pids: below(String(pid)), living: living.map(([id]) => id) };
}

test('Ctrl-C in the middle of a wait leaves no process and no file behind', async () => {
  const TMPDIR = mkdtempSync(join(scratch, 't'));
  const Resources = {
    First: manifest({ Manifest: configMap('first') }),
    Endless: manifest({ Manifest: configMap('endless'), WaitFor: [{ For: 'condition=Never' }] }),
  };
  const { child, printed, result } = startCli(['try', file('endless.json', { Resources })], { TMPDIR });
  await printed(/First .* CREATE_COMPLETE/);
  const { pids } = descendantsOf(child.pid);
  child.kill('SIGINT');
  expect(pids.length).toBeGreaterThan(5);
  expect((await result).code).toBe(130);
  expect(descendantsOf(child.pid).living.filter((pid) => pids.includes(pid))).toEqual([]);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test('--keep stays up with a kubeconfig and an endpoint for drift, whichever names the template uses', async () => {
  const ServiceToken = 'arn:aws:lambda:eu-west-1:999999999999:function:theirs';
  const App = manifest({
    ServiceToken,
    KubeConfigPath: { Ref: 'Config' },
    Manifest: configMap('kept', { key: '{{resolve:secretsmanager:db}}' }),
  });
  const Config = {
    Type: 'Custom::KubeConfig',
    Properties: {
      ServiceToken,
      ClusterName: 'prod',
      KmsKeyArn: { 'Fn::GetAtt': 'Key.Arn' },
      S3BucketName: 'b',
      S3Key: 'k',
    },
  };
  const path = file('kept.json', { Resources: { Key: { Type: 'AWS::KMS::Key' }, Config, App } });
  const { child, printed, result } = startCli(['try', path, '--keep', '--json', '--secret', 'db=made-up']);
  try {
    const { kubeconfig, env, tools } = JSON.parse(await printed(/^}$/m));
    const flags = ['--kubeconfig', kubeconfig, '--cache-dir', join(scratch, 'kubectl')];
    expect(
      execFileSync(join(tools, 'kubectl'), [...flags, 'get', 'cm/kept', '-o', 'jsonpath={.data.key}'], {
        encoding: 'utf8',
      }),
    ).toBe('made-up');
    expect(await runCli(['drift', '--stack', 'kept'], env)).toEqual({ code: 0, stdout: 'No drift.\n', stderr: '' });
  } finally {
    child.kill('SIGINT');
  }
  expect((await result).code).toBe(0);
});

corpusTest('real manifests go in as text and in map form, and come out leaving nothing', async () => {
  const withoutNulls = (text) =>
    JSON.parse(
      JSON.stringify(
        parseAllDocuments(text)
          .map((document) => document.toJS())
          .filter(Boolean),
      ),
      (_key, value) => value ?? undefined,
    );
  const version = (name, read) => {
    const resource = (source) => manifest({ Manifest: read(readFileSync(corpusFile(source), 'utf8')) });
    return file(`${name}.json`, {
      Resources: {
        [`Nginx${name}`]: resource('ingress-nginx-aws.yaml'),
        [`Boutique${name}`]: resource('online-boutique.yaml'),
      },
    });
  };
  const empty = file('empty.json', { Resources: { Nothing: { Type: 'AWS::CloudFormation::WaitConditionHandle' } } });
  const { code, stdout } = await runCli([
    'try',
    version('Text', String),
    empty,
    version('Map', withoutNulls),
    '--json',
  ]);
  const { events, leftovers } = JSON.parse(stdout);
  expect(events.filter(({ status }) => status.endsWith('FAILED'))).toEqual([]);
  expect(
    events.filter(({ type, status }) => type === 'Custom::KubeManifest' && status.endsWith('COMPLETE')),
  ).toHaveLength(8);
  expect({ code, leftovers }).toEqual({ code: 0, leftovers: [] });
});
