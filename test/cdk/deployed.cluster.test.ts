// With no AWS account, this is the nearest to a deployment: the functions start from what the template says.
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateKeyCommand, KMSClient } from '@aws-sdk/client-kms';
import { CreateBucketCommand, GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { expect, test } from '@jest/globals';
import { addExampleStack } from '../../cdk/example-stack.ts';
import { startRunner } from '../../cli/runner/index.ts';
import { parseTemplate } from '../../cli/template/read.ts';
import { runCli } from '../cli/command.ts';
import { startHarness, unique } from '../support/index.ts';
import { isAllowed, requestOf } from './iam.ts';
import { APP_CONTEXT, inspect, newApp, synthesize } from './support.ts';

const UNZIP = `import os, sys, zipfile
archive = zipfile.ZipFile(sys.argv[1])
for entry in archive.infolist(): os.chmod(archive.extract(entry, sys.argv[2]), entry.external_attr >> 16 & 0o777)`;

async function startAccount() {
  const h = await startHarness({ functions: [] });
  const s3 = new S3Client({ ...h.aws.clientConfig, forcePathStyle: true });
  const newBucket = async () => {
    const Bucket = unique('bucket');
    await s3.send(new CreateBucketCommand({ Bucket }));
    return Bucket;
  };
  const download = async (Bucket, Key) =>
    Buffer.from(await (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body.transformToByteArray());
  const unzip = async (path) => {
    const folder = h.sandbox.makeFolder();
    await h.run(join(h.sandbox.description.bin, 'python'), ['-c', UNZIP, path, folder]);
    return folder;
  };
  return { ...h, s3, newBucket, download, unzip };
}

/** Makes the template's functions, key and bucket. `unpack` gives the folder for a `Code` or `Content`. */
async function provision(h, text, parameters, unpack) {
  const { idsOf, only } = inspect(text, parameters);
  const bucket = await h.newBucket();
  const { KeyMetadata } = await new KMSClient(h.aws.clientConfig).send(new CreateKeyCommand({}));
  const values = {
    [only('AWS::S3::Bucket')]: bucket,
    [`${only('AWS::S3::Bucket')}.Arn`]: `arn:aws:s3:::${bucket}`,
    [`${only('AWS::KMS::Key')}.Arn`]: KeyMetadata.Arn,
    [`${only('AWS::EC2::SecurityGroup')}.GroupId`]: 'sg-0aaaaaaaaaaaaaaaa',
  };
  const functionIds = idsOf('AWS::Lambda::Function');
  for (const id of functionIds)
    Object.assign(values, { [id]: id, [`${id}.Arn`]: `arn:aws:lambda:us-east-1:123456789012:function:${id}` });
  const { propertiesOf } = inspect(text, { ...parameters, ...values });
  for (const id of functionIds) {
    const { Code, Handler, Environment, Layers = [], Timeout, MemorySize, Runtime } = propertiesOf(id);
    expect(Runtime).toBe(`nodejs${process.versions.node.split('.')[0]}.x`);
    const env = { ...Environment?.Variables };
    // Lambda would unpack the layer into /opt, which a test cannot.
    for (const layer of Layers)
      env.HELM_BIN = join(await unpack(propertiesOf(layer.slice(1, -1)).Content), 'helm/helm');
    const limits = { timeoutSeconds: Number(Timeout), memoryMb: Number(MemorySize) };
    h.lambda.define({ name: id, accessKeyId: id, codeFolder: await unpack(Code), handler: Handler, env, ...limits });
  }
  return { values, bucket };
}

/** Creates and deletes the stack, and gives every AWS call that a function made, with IAM's verdict. */
async function createAndDelete(h, { root, parameters, provider, values, bucket, readNested }) {
  const calls = [];
  h.aws.observe((call) => call.accessKeyId !== h.aws.env.AWS_ACCESS_KEY_ID && calls.push(call));
  const functionFor = (_, token) => token.split(':function:')[1];
  const account = await startRunner(h.aws, { functionFor, values: new Map(Object.entries(values)), readNested });
  try {
    const stack = account.stack(unique('shop'));
    expect(await stack.create(parseTemplate(root, 'root'), parameters)).toMatchObject({
      succeeded: true,
      reason: undefined,
    });
    const { ReleaseName, ConfigMapName } = Object.assign({}, ...account.stacks.map((each) => each.shownOutputs));
    const configMap = `/api/v1/namespaces/default/configmaps/${ConfigMapName}`;
    const { data } = await h.get(configMap);
    expect(data.release).toBe(ReleaseName);
    expect(await h.get(`/api/v1/namespaces/default/services/${data.service}`)).toBeDefined();

    const { deployment, id } = account.stacks.find((each) =>
      each.deployment.template.resources.has(provider.logicalId),
    );
    const given = Object.fromEntries([...deployment.parameters].map(([name, { value }]) => [name, String(value)]));
    const deployed = inspect(provider.text, { ...given, ...values }, id);

    expect(await stack.delete()).toMatchObject({ succeeded: true, reason: undefined });
    expect(await h.get(configMap)).toBeUndefined();
    expect(await h.helm(['list', '--short', '--filter', ReleaseName])).toBe('');
    // CloudFormation can delete only an empty bucket.
    expect((await h.s3.send(new ListObjectsV2Command({ Bucket: bucket }))).KeyCount).toBe(0);

    const verdicts = calls.map((call) => {
      const role = deployed.propertiesOf(call.accessKeyId).Role.replace('.Arn', '');
      const request = { ...requestOf(call), 'lambda:SourceFunctionArn': h.lambda.arnOf(call.accessKeyId) };
      const verdict = isAllowed(
        deployed.statementsOf((name) => name === role),
        request,
      )
        ? 'allowed'
        : `DENIED on ${request.resource}`;
      return `${/Gateway|Manifest|Helm|Helpers/.exec(call.accessKeyId)[0]} ${request.action} ${verdict}`;
    });
    return [...new Set(verdicts)].sort();
  } finally {
    await account.stop();
  }
}

function expectAllAllowed(verdicts) {
  expect(verdicts.filter((verdict) => !verdict.endsWith(' allowed'))).toEqual([]);
  expect(verdicts).toEqual(
    expect.arrayContaining([
      'Gateway cloudformation:DescribeStacks allowed',
      'Gateway lambda:InvokeFunction allowed',
      'Helm kms:Decrypt allowed',
      'Helm s3:GetObject allowed',
      'Helpers ec2:DescribeNetworkInterfaces allowed',
      'Helpers kms:Encrypt allowed',
      'Helpers s3:DeleteObject allowed',
      'Manifest kms:Decrypt allowed',
    ]),
  );
}

test.concurrent('what "publish" uploads deploys the example through the Quick Start style parent', async () => {
  const h = await startAccount();
  const codeBucket = await h.newBucket();
  const published = await runCli(['publish', '--bucket', codeBucket, '--json'], h.aws.env);
  expect(published).toMatchObject({ code: 0 });
  const { prefix } = JSON.parse(published.stdout);
  const fetchText = async (key) => (await h.download(codeBucket, key)).toString();
  const text = await fetchText(`${prefix}templates/provider.yaml`);
  const provisioned = await provision(
    h,
    text,
    { CodeBucket: codeBucket, CodeKeyPrefix: prefix },
    async ({ S3Bucket, S3Key }) => {
      const path = join(h.sandbox.makeFolder(), 'code.zip');
      writeFileSync(path, await h.download(S3Bucket, S3Key));
      return h.unzip(path);
    },
  );
  const verdicts = await createAndDelete(h, {
    ...provisioned,
    root: await fetchText(`${prefix}templates/quickstart.yaml`),
    provider: { text, logicalId: 'GatewayFunction' },
    parameters: {
      KubeClusterName: 'prod',
      VPCID: APP_CONTEXT.vpcId,
      K8sSubnetIds: APP_CONTEXT.subnetIds,
      ControlPlaneSecurityGroup: 'sg-0123456789abcdef0',
      QSS3BucketName: codeBucket,
      QSS3KeyPrefix: prefix,
    },
    readNested: async (url) => parseTemplate(await fetchText(url.split(`/${codeBucket}/`)[1]), url),
  });
  expectAllAllowed(verdicts);
});

test.concurrent("the CDK app's template and assets deploy the example", async () => {
  const h = await startAccount();
  const app = newApp(APP_CONTEXT);
  const text = JSON.stringify(synthesize(addExampleStack(app)).body);
  const { files } = JSON.parse(readFileSync(join(app.outdir, 'CfnKube.assets.json'), 'utf8'));
  const assets = new Map(
    Object.values(files).map(({ source, destinations }) => [
      Object.values(destinations)[0].objectKey,
      join(app.outdir, source.path),
    ]),
  );
  const parameters = { BootstrapVersion: unique('/bootstrap/version') };
  const [, , bucket, key] = inspect(text).sole('Custom::HelmRelease').Chart.split('/');
  await h.sandbox.putObject(`s3://${bucket}/${key}`, readFileSync(assets.get(key)));
  await new SSMClient(h.aws.clientConfig).send(
    new PutParameterCommand({ Name: parameters.BootstrapVersion, Value: '30', Type: 'String' }),
  );
  const provisioned = await provision(h, text, {}, ({ S3Key }) => {
    const path = assets.get(S3Key);
    return statSync(path).isDirectory() ? path : h.unzip(path);
  });
  const provider = { text, logicalId: 'KubeGatewayFunction90FBE616' };
  expectAllAllowed(await createAndDelete(h, { ...provisioned, root: text, provider, parameters }));
});

test('the IAM check denies another key, another context and what the code itself may not do', () => {
  const keyArn = 'arn:aws:kms:us-east-1:123456789012:key/1';
  const text = readFileSync(join(import.meta.dirname, '../../templates/provider.yaml'), 'utf8');
  const statements = inspect(text, { 'KubeConfigKey.Arn': keyArn }).statementsOf((role) => role === '<WorkersRole>');
  const decrypt = { action: 'kms:Decrypt', resource: keyArn, 'kms:EncryptionContext:QSContext': 'EKSQuickStart' };
  const create = { action: 'ec2:CreateNetworkInterface', resource: '*' };
  const requests = [
    decrypt,
    { ...decrypt, resource: `${keyArn}2` },
    { ...decrypt, 'kms:EncryptionContext:QSContext': 'other' },
    create,
    { ...create, 'lambda:SourceFunctionArn': 'arn:aws:lambda:us-east-1:123456789012:function:worker' },
  ];
  expect(requests.map((request) => isAllowed(statements, request))).toEqual([true, false, false, true, false]);
});
