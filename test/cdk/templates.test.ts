import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { AwsSolutionsChecks } from 'cdk-nag';
import { addExampleStack } from '../../cdk/example-stack.ts';
import { addPlainStacks, generatedTemplates } from '../../cdk/templates/index.ts';
import { cfnLintCommand } from '../../scripts/toolchain.mjs';
import { APP_CONTEXT, inspect, newApp, newFolder, STACK_ID, synthesize } from './support.ts';

const folder = join(import.meta.dirname, '../../templates');
const committed = (name) => readFileSync(join(folder, name), 'utf8');
const generated = generatedTemplates();
const KEY_ARN = 'arn:aws:kms:us-east-1:123456789012:key/1234';

test.each(Object.keys(generated))('templates/%s is what "npm run generate" writes', (name) => {
  expect(committed(name)).toBe(generated[name]);
});

test.each(Object.keys(generated))('templates/%s needs no CDK bootstrap, and fits an inline request', (name) => {
  expect(generated[name]).not.toMatch(/BootstrapVersion|hnb659fds|AWS::CDK::/);
  expect(Buffer.byteLength(generated[name])).toBeLessThan(51_200);
});

test("cfn-lint passes on every template and on the CDK app's", () => {
  const app = join(newFolder(), 'app.json');
  // W3005: every CDK app repeats in DependsOn what a reference already implies.
  const Metadata = { 'cfn-lint': { config: { ignore_checks: ['W3005'] } } };
  writeFileSync(app, JSON.stringify({ ...synthesize(addExampleStack(newApp(APP_CONTEXT))).body, Metadata }));
  const files = readdirSync(folder, { recursive: true }).filter(
    (name) => /\.yaml$/.test(name) && !/charts\//.test(name),
  );
  expect(files).toEqual(expect.arrayContaining([...Object.keys(generated), 'examples/hello.yaml']));
  const [program, ...args] = cfnLintCommand();
  const options = ['--template', app, ...files];
  const { status, stdout, stderr } = spawnSync(program, [...args, ...options], { cwd: folder, encoding: 'utf8' });
  expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: '' });
});

test("cdk-nag's AwsSolutions pack passes on the plain stacks and the CDK app", () => {
  const app = newApp({ ...APP_CONTEXT, vpcEndpoints: 'true', vpcCidr: '10.0.0.0/16', routeTableIds: 'rtb-1,rtb-2' });
  addPlainStacks(app);
  addExampleStack(app);
  expect(new AwsSolutionsChecks().validateScope(app).violations).toEqual([]);
});

describe('the provider template', () => {
  const provider = (values, stackId) => inspect(generated['provider.yaml'], values, stackId);

  test("the functions' logical ids are pinned", () => {
    expect(provider().idsOf('AWS::Lambda::Function').sort()).toEqual([
      'GatewayFunction',
      'HelpersFunction',
      'WorkersHelmFunction',
      'WorkersManifestFunction',
    ]);
  });

  test('the workers are deleted before the clean-up, and that before their role and security group', () => {
    const { outliving } = provider();
    expect(outliving('WorkersHelmFunction')).toContain('WorkersCleanup');
    expect(outliving('WorkersManifestFunction')).toContain('WorkersCleanup');
    expect([...outliving('WorkersCleanup')]).toEqual(expect.arrayContaining(['WorkersRole', 'WorkersSecurityGroup']));
  });

  test('with an existing kubeconfig it makes none, and may decrypt with that key alone', () => {
    const found = provider({
      KubeConfigPath: 's3://configs/a/b',
      KubeConfigKmsKeyArn: KEY_ARN,
      CreateAccessEntry: 'false',
    });
    const unwanted = /KMS::Key|S3::Bucket|KubeConfig|AccessEntry|SecurityGroupIngress/;
    expect([...found.graph.keys()].map(found.typeOf).filter((type) => unwanted.test(type))).toEqual([]);
    expect(found.allowing('s3:GetObject')).toMatchObject([{ Resource: ['arn:aws:s3:::configs/a/b'] }]);
    expect(found.allowing('kms:Decrypt')).toMatchObject([{ Resource: [KEY_ARN], Condition: expect.anything() }]);
  });

  test('a boundary, a proxy, log retention and memory reach every role, worker and log group, and only when set', () => {
    const settingsOf = ({ idsOf, propertiesOf }) => {
      const all = (type, name) => idsOf(type).map((id) => propertiesOf(id)[name]);
      return {
        boundaries: all('AWS::IAM::Role', 'PermissionsBoundary'),
        days: all('AWS::Logs::LogGroup', 'RetentionInDays').map(Number),
        workers: ['WorkersManifestFunction', 'WorkersHelmFunction']
          .map(propertiesOf)
          .map(({ MemorySize, Environment }) => [Number(MemorySize), Environment?.Variables]),
      };
    };
    expect(settingsOf(provider())).toEqual({
      boundaries: Array(3).fill(undefined),
      days: Array(4).fill(90),
      workers: Array(2).fill([1024, undefined]),
    });
    const [PermissionsBoundary, HttpsProxy] = ['arn:aws:iam::123456789012:policy/limit', 'http://proxy:3128'];
    const values = {
      PermissionsBoundary,
      HttpsProxy,
      NoProxy: '.internal',
      LogRetentionDays: '7',
      WorkerMemorySize: '2048',
    };
    expect(settingsOf(provider(values))).toEqual({
      boundaries: Array(3).fill(PermissionsBoundary),
      days: Array(4).fill(7),
      workers: Array(2).fill([2048, { HTTPS_PROXY: HttpsProxy, HTTP_PROXY: HttpsProxy, NO_PROXY: '.internal' }]),
    });
  });

  test('secrets are readable only where a parameter grants them', () => {
    expect(provider().allowing('secretsmanager:GetSecretValue')).toEqual([]);
    const granted = provider({ ReadableSecretArns: 'arn:a,arn:b' }).allowing('secretsmanager:GetSecretValue');
    expect(granted).toMatchObject([{ Resource: ['arn:a', 'arn:b'] }]);
  });
});

describe('any partition', () => {
  const inChina = STACK_ID.replace('aws:cloudformation:us-east-1', 'aws-cn:cloudformation:cn-north-1');

  test.each(Object.keys(generated))('%s names no partition of its own', (name) => {
    const found = inspect(generated[name], {}, inChina);
    const text = JSON.stringify([...found.graph.keys()].map(found.propertiesOf));
    expect(text.replaceAll('"lambda.amazonaws.com"', '')).not.toMatch(/arn:aws:|amazonaws\.com(?!\.cn)|us-east-1/);
  });

  test('endpoints get the names that they have in China', () => {
    const found = inspect(generated['vpc-endpoints.yaml'], {}, inChina);
    expect(found.idsOf('AWS::EC2::VPCEndpoint').map((id) => found.propertiesOf(id).ServiceName)).toEqual([
      'com.amazonaws.cn-north-1.s3',
      'com.amazonaws.cn-north-1.kms',
      'cn.com.amazonaws.cn-north-1.eks',
    ]);
  });

  test('and in the European Sovereign Cloud', () => {
    const given = { CreateS3: 'false', CreateKms: 'false', CreateEcrApi: 'true', CreateOidcEks: 'true' };
    const stackId = 'arn:aws-eusc:cloudformation:eusc-de-east-1:123456789012:stack/app/1';
    const found = inspect(generated['vpc-endpoints.yaml'], given, stackId);
    expect(found.idsOf('AWS::EC2::VPCEndpoint').map((id) => found.propertiesOf(id).ServiceName)).toEqual([
      'com.amazonaws.eusc-de-east-1.eks',
      'eu.amazonaws.eusc-de-east-1.ecr.api',
      'com.amazonaws.eusc-de-east-1.oidc-eks',
    ]);
  });
});

describe('the Quick Start style parent', () => {
  const values = {
    QSS3BucketName: 'source',
    QSS3KeyPrefix: 'v1/',
    QSS3BucketRegion: 'eu-west-1',
    LambdaZipsBucketName: 'zips',
  };
  const parent = inspect(generated['quickstart.yaml'], values);

  test('the workload is deleted before the provider', () => {
    expect(parent.outliving('WorkloadStack')).toContain('ProviderStack');
  });

  test("the provider's settings and grants are passed on only when they are set", () => {
    const passed = (given) =>
      inspect(generated['quickstart.yaml'], { ...values, ...given }).propertiesOf('ProviderStack').Parameters;
    const given = { ReadableSecretArns: 'arn:a,arn:b', LogRetentionDays: '7' };
    expect(Object.keys(passed({})).filter((name) => /Arns$|Days$|Proxy$/.test(name))).toEqual(['ReadableObjectArns']);
    expect(passed({ ...given, ReadableObjectArns: 'arn:c' })).toMatchObject({
      ...given,
      ReadableObjectArns: 'arn:aws:s3:::source/v1/*,arn:c',
    });
  });

  test('templates come from the source bucket, and code from the zips bucket', () => {
    expect(parent.propertiesOf('ProviderStack')).toMatchObject({
      TemplateURL: 'https://s3.eu-west-1.amazonaws.com/source/v1/templates/provider.yaml',
      Parameters: { CodeBucket: 'zips', CodeKeyPrefix: 'v1/' },
    });
  });
});

test('the CDK app says which context values it needs', () => {
  expect(() => addExampleStack(newApp({ vpcId: 'vpc-1' }))).toThrow('Set the context values clusterName and vpcId');
});
