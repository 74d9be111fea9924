// The modules in this folder are loaded with `await import()`, so that an SDK client costs nothing until it is used.
import { S3Client } from '@aws-sdk/client-s3';
import type { ClientConfig } from '../sdk.ts';

export { GetObjectCommand } from '@aws-sdk/client-s3';

export function s3Client(config: ClientConfig): S3Client {
  // An endpoint of the user's own seldom has a host name for each bucket.
  const forcePathStyle = Boolean(process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL);
  return new S3Client({ ...config, forcePathStyle, followRegionRedirects: true });
}
