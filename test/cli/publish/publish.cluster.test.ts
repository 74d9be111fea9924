import { CreateKeyCommand, KMSClient } from '@aws-sdk/client-kms';
import { CreateBucketCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { describe, expect, test } from '@jest/globals';
import { startHarness, unique } from '../../support/index.ts';
import { file, runCli, startCli } from '../command.ts';

const h = await startHarness();
const bucket = unique('artifacts');
await h.sandbox.putObject(`s3://${bucket}/other`, 'x');
const { KeyMetadata } = await new KMSClient(h.aws.clientConfig).send(new CreateKeyCommand({}));
const cli = (...args) => runCli(args, h.aws.env);

async function keysUnder(Prefix) {
  const s3 = new S3Client({ ...h.aws.clientConfig, forcePathStyle: true });
  const { Contents = [] } = await s3.send(new ListObjectsV2Command({ Bucket: bucket, Prefix }));
  return Contents.map(({ Key }) => Key.slice(Prefix.length));
}

function expectOneLine({ code, stdout, stderr }, message) {
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(message)]);
}

describe('publish', () => {
  test('uploads under a prefix that the content decides, and prints the command that deploys it', async () => {
    const { code, stdout } = await cli('publish', '--bucket', bucket, '--prefix', 'tools');
    expect(code).toBe(0);
    expect(stdout).toMatch(/^aws cloudformation deploy .*--region us-east-1.*provider\.yaml.* CAPABILITY_IAM/s);
    const [, prefix] = new RegExp(`CodeBucket=${bucket} CodeKeyPrefix=(tools/[\\d.]+-[0-9a-f]{12}/) `).exec(stdout);
    expect(await keysUnder(prefix)).toEqual(
      expect.arrayContaining([
        'functions/gateway.zip',
        'layers/helm.zip',
        'templates/quickstart.yaml',
        'charts/hello.tgz',
      ]),
    );
    const again = await runCli(['publish', '--bucket', bucket, '--prefix', '/tools/', '--json'], {
      ...h.aws.env,
      TZ: 'Asia/Tokyo',
    });
    expect(JSON.parse(again.stdout).prefix).toBe(prefix);
  });

  test('refuses a bucket in another region, also for a role that may not list it, and uploads nothing', async () => {
    const Bucket = unique('far');
    const s3 = new S3Client({ ...h.aws.clientConfig, region: 'eu-west-1', forcePathStyle: true });
    await s3.send(new CreateBucketCommand({ Bucket, CreateBucketConfiguration: { LocationConstraint: 'eu-west-1' } }));
    expectOneLine(await cli('publish', '--bucket', Bucket), 'is in eu-west-1, so Lambda in us-east-1 cannot');
    const refusal = { status: 403, headers: { 'x-amz-bucket-region': 'eu-west-1' } };
    h.aws.serve('s3', ({ method, url }) => (method === 'HEAD' && url.pathname.includes(Bucket) ? refusal : undefined));
    expectOneLine(await cli('publish', '--bucket', Bucket), 'or deploy with --region eu-west-1');
    expect((await s3.send(new ListObjectsV2Command({ Bucket }))).KeyCount).toBe(0);
  });

  test.each([
    [['--bucket', 'no-such-bucket'], 'aws s3 mb s3://no-such-bucket'],
    [['--bucket', 's3://a'], 'Leave out s3://'],
    [['--bucket', bucket, '--prefix', 'a b;'], '--prefix is part of a URL'],
  ])('refuses %j in one line', async (args, message) => expectOneLine(await cli('publish', ...args), message));
});

describe('kubeconfig', () => {
  const key = ['--kms-key', KeyMetadata.Arn];
  const read = (properties) =>
    h.resource('Custom::KubeGet').create({ Name: 'ns/default', JsonPath: '{.metadata.name}', ...properties });

  test('a worker connects with the uploaded file', async () => {
    const url = `s3://${bucket}/configs/file`;
    expect(await cli('kubeconfig', file('config', h.sandbox.kubeconfig()), url, ...key)).toMatchObject({
      code: 0,
      stdout: `${url}\n`,
    });
    expect(await read({ KubeConfigPath: url })).toMatchObject({ Status: 'SUCCESS', PhysicalResourceId: 'default' });
  });

  test("also with one over KMS's 4 KB, from standard input and under another context", async () => {
    const url = `s3://${bucket}/configs/piped`;
    const { child, result } = startCli(['kubeconfig', '-', url, ...key, '--kms-context', 'shop'], h.aws.env);
    child.stdin.end(`${h.sandbox.kubeconfig()}${'\n'.repeat(5000)}`);
    expect(await result).toMatchObject({ code: 0 });
    expect(await read({ KubeConfigPath: url, KubeConfigKmsContext: 'shop' })).toMatchObject({ Status: 'SUCCESS' });
  });

  test('one context is picked from KUBECONFIG and flattened, and no other is uploaded', async () => {
    const { server, ca, adminToken } = h.sandbox.description;
    file('flat/ca.pem', ca);
    file('flat/token', `${adminToken}\n`);
    const KUBECONFIG = file('flat/config', {
      'current-context': 'other',
      clusters: [{ name: 'shop', cluster: { server, 'certificate-authority': 'ca.pem' } }],
      contexts: ['prod', 'other'].map((name) => ({ name, context: { cluster: 'shop', user: name } })),
      users: [
        { name: 'prod', user: { tokenFile: 'token' } },
        { name: 'other', user: { token: 'private' } },
      ],
    });
    const url = `s3://${bucket}/configs/flat`;
    expect(await runCli(['kubeconfig', url, '--context', 'prod', ...key], { ...h.aws.env, KUBECONFIG })).toMatchObject({
      code: 0,
    });
    expect(await read({ KubeConfigPath: url })).toMatchObject({ Status: 'SUCCESS' });
    expect((await read({ KubeConfigPath: url, KubeContext: 'other' })).Reason).toContain(
      'has no context "other"; it has: prod',
    );
  });

  const withExec = h.sandbox.kubeconfig().replace(/("?command"?: ?"?)aws/, '$1gcloud');
  test.each([
    ['a missing file', () => 'missing.yaml', 'no such file'],
    ['a file that is no kubeconfig', () => file('manifest', 'kind: Pod'), 'lists no clusters'],
    ['a command that a worker would not run', () => file('exec', withExec), 'exec command (gcloud)'],
    ['a file over the limit', () => file('large', '#'.repeat(2 ** 20 + 1)), 'limit of 1 MiB'],
  ])('refuses %s, and uploads nothing', async (_, path, message) => {
    expectOneLine(await cli('kubeconfig', path(), `s3://${bucket}/refused`, ...key), message);
    expect(await keysUnder('refused')).toEqual([]);
  });
});
