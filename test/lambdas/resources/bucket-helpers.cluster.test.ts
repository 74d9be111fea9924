import { CreateKeyCommand, KMSClient } from '@aws-sdk/client-kms';
import { S3 } from '@aws-sdk/client-s3';
import { describe, expect, test } from '@jest/globals';
import { newStackId, reasonOf, startHarness, succeeds, unique } from '../../support/index.ts';

const harness = await startHarness();
const { aws, resource, sandbox } = harness;
const proxy = await harness.proxyAws();
const { stacks } = aws;
const s3 = new S3({ ...aws.clientConfig, forcePathStyle: true, requestChecksumCalculation: 'WHEN_REQUIRED' });
const MADE_UP_ID = { PhysicalResourceId: 'stack-Resource-1A2B3C4D5E6F' };

async function bucketWith(...keys) {
  const Bucket = unique('bucket');
  await s3.createBucket({ Bucket });
  for (const Key of keys) await s3.putObject({ Bucket, Key, Body: `body of ${Key}`, ContentType: 'application/zip' });
  return Bucket;
}
const keysIn = async (Bucket) => ((await s3.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key);

describe('Custom::KubeConfig', () => {
  const newKey = async () => (await new KMSClient(aws.clientConfig).send(new CreateKeyCommand({}))).KeyMetadata.Arn;
  const settings = async (...keys) => ({
    ClusterName: 'sandbox',
    KmsKeyArn: await newKey(),
    S3BucketName: await bucketWith(...keys),
    S3Key: 'config',
  });

  test("writes, from the Quick Start's properties, a file that reaches the cluster, and removes it", async () => {
    const { ClusterName, ...rest } = await settings();
    const { server, ca } = sandbox.description;
    const EKSArn = `arn:aws:eks:us-east-1:123456789012:cluster/${ClusterName}`;
    const config = resource('Custom::ConfigToS3');
    await succeeds(
      config.create({
        ...rest,
        EKSEndpoint: server,
        EKSCAData: btoa(ca),
        EKSArn,
        EncryptionContext: 'Prod',
        RoleArn: 'stray',
      }),
    );
    expect(config.physicalId).toBe(`s3://${rest.S3BucketName}/config`);

    const access = { KubeConfigPath: config.physicalId, KubeConfigKmsContext: 'Prod' };
    const read = await succeeds(
      resource('Custom::KubeGet').create({ ...access, Name: 'ns/default', JsonPath: '{.status.phase}' }),
    );
    expect(read.PhysicalResourceId).toBe('Active');
    await succeeds(config.delete());
    expect(await keysIn(rest.S3BucketName)).toEqual([]);
  });

  test("with ClusterName returns the cluster's security group, and fails for a cluster that does not exist", async () => {
    const properties = await settings();
    const { Data } = await succeeds(resource('Custom::KubeConfig').create(properties));
    expect(Data.ClusterSecurityGroupId).toMatch(/^sg-/);
    aws.goneClusters.add('typo');
    expect(await reasonOf(resource('Custom::KubeConfig').create({ ...properties, ClusterName: 'typo' }))).toContain(
      'typo',
    );
  });

  test.each(['commits', 'rolls back'])('the file survives a rename that %s', async (outcome) => {
    const properties = await settings();
    const both = [resource('Custom::KubeConfig'), resource('Custom::KubeConfig')];
    for (const config of both) await succeeds(config.create(properties));
    const [first, last] = outcome === 'commits' ? both : both.toReversed();
    await succeeds(first.delete());
    expect(await keysIn(properties.S3BucketName)).toEqual(['config']);
    await succeeds(
      resource('Custom::KubeGet').create({ KubeConfigPath: last.physicalId, Name: 'ns/default', JsonPath: '{.kind}' }),
    );
    await succeeds(last.delete(MADE_UP_ID));
    expect(await keysIn(properties.S3BucketName)).toEqual([]);
  });

  test('a new key is a replacement, and a file that was there before is never deleted', async () => {
    const properties = await settings('theirs');
    const config = resource('Custom::KubeConfig');
    const { PhysicalResourceId: oldId } = await succeeds(config.create(properties));
    await succeeds(config.update({ ...properties, S3Key: 'theirs' }));
    await succeeds(config.deleteReplaced(oldId));
    await succeeds(config.delete());
    expect(await keysIn(properties.S3BucketName)).toEqual(['theirs']);
  });
});

describe('Custom::CopyZips', () => {
  const settings = async () => ({
    SourceBucket: await bucketWith('qs/a +%.zip', 'qs/b', 'qs/c'),
    DestBucket: await bucketWith('other'),
    Prefix: 'qs/',
  });

  test('copies, and removes only its copies', async () => {
    const properties = { ...(await settings()), Objects: ['a +%.zip', 'b'] };
    const copies = resource('Custom::CopyZips');
    await succeeds(copies.create(properties));
    const copy = await s3.getObject({ Bucket: properties.DestBucket, Key: 'qs/a +%.zip' });
    expect([await copy.Body.transformToString(), copy.ContentType]).toEqual(['body of qs/a +%.zip', 'application/zip']);
    await succeeds(copies.delete());
    expect(await keysIn(properties.DestBucket)).toEqual(['other']);
    expect(await keysIn(properties.SourceBucket)).toHaveLength(3);
  });

  test('a changed list keeps what both lists hold, and drops the rest in the clean-up', async () => {
    const properties = await settings();
    const copies = resource('Custom::CopyZips');
    const { PhysicalResourceId: oldId } = await succeeds(copies.create({ ...properties, Objects: ['a +%.zip', 'b'] }));
    await succeeds(copies.update({ ...properties, Objects: ['b', 'c'] }));
    await succeeds(copies.deleteReplaced(oldId));
    expect(await keysIn(properties.DestBucket)).toEqual(['other', 'qs/b', 'qs/c']);
  });

  test('a missing source is named, and the rollback leaves the earlier copies', async () => {
    const properties = await settings();
    const copies = resource('Custom::CopyZips');
    await succeeds(copies.create({ ...properties, Objects: ['b'] }));
    expect(await reasonOf(copies.update({ ...properties, Objects: ['b', 'c', 'typo'] }))).toMatch(
      /qs\/typo.*Check Prefix and Objects/,
    );
    await succeeds(copies.delete());
    expect(await keysIn(properties.DestBucket)).toEqual(['other', 'qs/b']);
  });

  test('never deletes the originals when both buckets are one', async () => {
    const Bucket = await bucketWith('a');
    const copies = resource('Custom::CopyZips');
    await succeeds(copies.create({ SourceBucket: Bucket, DestBucket: Bucket, Objects: ['a'] }));
    await succeeds(copies.delete());
    expect(await keysIn(Bucket)).toEqual(['a']);
  });
});

describe('Custom::DeleteBucketContents', () => {
  const made = (type, physicalId) => ({ logicalId: 'Made', type, physicalId, status: 'CREATE_COMPLETE' });
  /** A policy has its bucket's name for an id. */
  const resourcesWith = (Bucket, isOwn) => [made(isOwn ? 'AWS::S3::Bucket' : 'AWS::S3::BucketPolicy', Bucket)];

  test('empties a bucket page by page, versions and markers included', async () => {
    const Bucket = await bucketWith('unversioned');
    await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Enabled' } });
    for (const Key of ['a', 'a', 'b <&>', 'c', 'd']) await s3.putObject({ Bucket, Key, Body: 'x' });
    await s3.deleteObject({ Bucket, Key: 'c' });
    // Pages of two, in place of S3's thousand.
    aws.serve('s3', async ({ url, operation }) => {
      if (operation !== 'ListObjectVersions' || !url.pathname.includes(Bucket) || url.searchParams.has('max-keys'))
        return undefined;
      const page = await fetch(`${sandbox.description.motoUrl}/${Bucket}?versions&max-keys=2`, {
        headers: { authorization: 'AWS4-HMAC-SHA256 Credential=a/20200101/us-east-1/s3/aws4_request' },
      });
      return { status: page.status, body: await page.text() };
    });
    const cleaner = resource('Custom::DeleteBucketContents');
    await succeeds(cleaner.create({ Bucket }));
    expect(await keysIn(Bucket)).toHaveLength(4);
    proxy.requests.length = 0;
    await succeeds(cleaner.delete());
    expect(proxy.requests.filter(({ operation }) => operation === 'DeleteObjects').length).toBeGreaterThan(2);
    await s3.deleteBucket({ Bucket });
    await succeeds(cleaner.delete());
  });

  test.each([
    ['DELETE_IN_PROGRESS', false, []],
    ['ROLLBACK_IN_PROGRESS', true, []],
    ['ROLLBACK_IN_PROGRESS', false, ['data']],
    ['UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', true, ['data']],
    ['UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS', true, ['data']],
  ])('in a stack that is %s (its own bucket: %s) a Delete leaves %j', async (status, isOwn, left) => {
    const [Bucket, stackId] = [await bucketWith('data'), newStackId()];
    const cleaner = resource('Custom::DeleteBucketContents', { stackId });
    await succeeds(cleaner.create({ Bucket }));
    stacks.set(stackId, { status, resources: resourcesWith(Bucket, isOwn) });
    await succeeds(cleaner.delete());
    expect(await keysIn(Bucket)).toEqual(left);
  });

  test.each([
    ['DELETE_IN_PROGRESS', 'nobody', []],
    ['ROLLBACK_IN_PROGRESS', 'nobody', ['data']],
    ['ROLLBACK_IN_PROGRESS', 'the child', []],
    ['ROLLBACK_IN_PROGRESS', 'the root', []],
    ['UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS', 'the root', ['data']],
    ['UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS', 'the child', []],
    ['UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 'the root', ['data']],
    ['UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 'the child', []],
    ['UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 'nobody', []],
    ['not to be asked', 'the child', []],
    ['not to be asked', 'nobody', ['data']],
  ])('a nested stack whose root is %s, with a bucket that %s made, leaves %j', async (status, maker, left) => {
    const [Bucket, stackId, rootId] = [await bucketWith('data'), newStackId(), newStackId()];
    const cleaner = resource('Custom::DeleteBucketContents', { stackId });
    await succeeds(cleaner.create({ Bucket, TimeoutMinutes: 0.1 }));
    stacks.set(stackId, {
      status: 'DELETE_IN_PROGRESS',
      rootId,
      resources: resourcesWith(Bucket, maker === 'the child'),
    });
    const child = made('AWS::CloudFormation::Stack', stackId);
    stacks.set(rootId, { status, resources: [child, ...resourcesWith(Bucket, maker === 'the root')] });
    const denial = { status: 403, body: '<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>' };
    const isDenied = status === 'not to be asked';
    aws.serve('cloudformation', ({ body }) =>
      isDenied && decodeURIComponent(body).includes(rootId) ? denial : undefined,
    );
    if (isDenied && left.length > 0)
      expect(await reasonOf(cleaner.delete())).toContain('cloudformation:DescribeStacks');
    else await succeeds(cleaner.delete());
    expect(await keysIn(Bucket)).toEqual(left);
  });

  test('neither another Bucket nor a made-up id empties anything', async () => {
    const [first, second] = [await bucketWith('data'), await bucketWith('data')];
    const cleaner = resource('Custom::DeleteBucketContents');
    const { PhysicalResourceId } = await succeeds(cleaner.create({ Bucket: first }));
    expect(await succeeds(cleaner.update({ Bucket: second }))).toMatchObject({ PhysicalResourceId });
    await succeeds(cleaner.delete(MADE_UP_ID));
    expect([await keysIn(first), await keysIn(second)]).toEqual([['data'], ['data']]);
  });

  test('an object that S3 will not delete is named', async () => {
    const cleaner = resource('Custom::DeleteBucketContents');
    await succeeds(cleaner.create({ Bucket: await bucketWith('locked') }));
    const body =
      '<DeleteResult><Error><Key>locked</Key><Code>AccessDenied</Code><Message>Object Lock</Message></Error></DeleteResult>';
    proxy.hook = ({ operation }) => (operation === 'DeleteObjects' ? { status: 200, body } : undefined);
    expect(await reasonOf(cleaner.delete())).toMatch(/locked: AccessDenied.*object lock/);
  });
});
