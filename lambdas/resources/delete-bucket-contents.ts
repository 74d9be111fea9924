import type { ListObjectVersionsRequest, ObjectIdentifier } from '@aws-sdk/client-s3';
import { inBatches } from '../aws/paging.ts';
import { callAws, ignoring } from '../aws/sdk.ts';
import { deleteBucketContents } from '../contract/delete-bucket-contents.ts';
import { Failure, TransientFailure } from '../runtime/errors.ts';
import { defineResource, type Scope } from '../runtime/resource.ts';
import { awaitTeardown, isTeardown } from './teardown.ts';

const MOST_PER_DELETE = 1000;

export const deleteBucketContentsResource = defineResource({
  contract: deleteBucketContents,
  apply: awaitTeardown,

  async remove(step) {
    const { Bucket } = step.properties;
    if (!Bucket || !(await isTeardown(step, { name: Bucket, type: /Bucket$/ }))) return;
    // Always the first page of what is left, so a later step needs no marker and late writes are caught too.
    for (let page = await firstPage(step, Bucket); page.length > 0; page = await firstPage(step, Bucket)) {
      for (const batch of inBatches(page, MOST_PER_DELETE)) await deleteVersions(step, Bucket, batch);
      step.clock.pauseIfDue(`emptying the bucket ${Bucket}`);
    }
  },
});

async function firstPage(scope: Scope, Bucket: string): Promise<ObjectIdentifier[]> {
  const { ListObjectVersionsCommand, s3Client } = await import('../aws/clients/s3-write.ts');
  const call = { service: 'S3', action: 's3:ListBucketVersions', resource: Bucket, doing: `list the bucket ${Bucket}` };
  const input: ListObjectVersionsRequest = { Bucket };
  for (;;) {
    const command = new ListObjectVersionsCommand(input);
    const page = await callAws(scope, call, (config) => s3Client(config).send(command)).catch(ignoring('NoSuchBucket'));
    const versions = [...(page?.Versions ?? []), ...(page?.DeleteMarkers ?? [])];
    if (versions.length > 0 || !page?.IsTruncated) return versions.map(({ Key, VersionId }) => ({ Key, VersionId }));
    input.KeyMarker = page.NextKeyMarker;
    input.VersionIdMarker = page.NextVersionIdMarker;
  }
}

async function deleteVersions(scope: Scope, Bucket: string, Objects: ObjectIdentifier[]): Promise<void> {
  const { DeleteObjectsCommand, s3Client } = await import('../aws/clients/s3-write.ts');
  const call = {
    service: 'S3',
    action: 's3:DeleteObjectVersion',
    resource: `${Bucket}/*`,
    doing: `empty the bucket ${Bucket}`,
  };
  const command = new DeleteObjectsCommand({ Bucket, Delete: { Objects, Quiet: true } });
  const output = await callAws(scope, call, (config) => s3Client(config).send(command)).catch(ignoring('NoSuchBucket'));
  const [refused] = output?.Errors ?? [];
  if (!refused) return;
  const fact = `Cannot delete s3://${Bucket}/${refused.Key}: ${refused.Code} (${refused.Message})`;
  if (refused.Code === 'InternalError' || refused.Code === 'SlowDown') throw new TransientFailure(fact);
  throw new Failure(
    `${fact}. Grant ${call.action} on ${call.resource} to the function's role, and lift any object lock`,
  );
}
