import { HeadBucketCommand, S3ServiceException } from '@aws-sdk/client-s3';
import { s3Client } from '../../lambdas/aws/clients/s3.ts';
import { callAws, type Timed } from '../../lambdas/aws/sdk.ts';

/** Lambda takes a function's code only from a bucket of its own region, and S3 would redirect the upload in silence. */
export async function refuseOtherRegion(scope: Timed, bucket: string, region: string): Promise<void> {
  const call = { service: 'S3', action: 's3:ListBucket', resource: bucket, doing: `find the bucket ${bucket}` };
  const found = await callAws(scope, call, async (config) => {
    try {
      return (await s3Client(config).send(new HeadBucketCommand({ Bucket: bucket }))).BucketRegion;
    } catch (error) {
      if (!(error instanceof S3ServiceException)) throw error;
      // S3 names the region when it refuses too, so a role that may only upload needs no further right.
      return error.$response?.headers['x-amz-bucket-region'];
    }
  });
  if (!found || found === region) return;
  throw new Error(
    `The bucket ${bucket} is in ${found}, so Lambda in ${region} cannot take code from it. ` +
      `Use a bucket in ${region}, or deploy with --region ${found}`,
  );
}
