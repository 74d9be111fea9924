import { Failure } from '../runtime/errors.ts';
import type { HttpRequest } from '../runtime/http.ts';
import { callAws, type Timed } from './sdk.ts';

export const TRANSFER_TIMEOUT_MS = 120_000;

export interface S3Location {
  Bucket: string;
  Key: string;
}

/** The key is taken literally, as the AWS CLI takes it. */
export function parseS3Url(url: string): S3Location {
  const [, Bucket, Key] = /^s3:\/\/([\w.-]+)\/(.+)$/s.exec(url) ?? [];
  if (!Bucket || !Key) throw new Failure('An S3 URL must have the form s3://bucket/key');
  return { Bucket, Key };
}

export function s3UrlOf({ Bucket, Key }: S3Location): string {
  return `s3://${Bucket}/${Key}`;
}

/** `what` is such as `the manifest`. */
export async function readS3Object(
  scope: Timed,
  url: string,
  { what, limit, timeoutMs }: { what: string; limit: HttpRequest['limit']; timeoutMs?: number },
): Promise<Buffer> {
  const location = parseS3Url(url);
  const { GetObjectCommand, s3Client } = await import('./clients/s3.ts');
  const remedies = {
    NoSuchBucket: "Check the bucket's name",
    NoSuchKey: 'Check the key, and that the object is uploaded first',
    AccessDenied: 'S3 also answers so when the object does not exist',
  };
  const call = { service: 'S3', action: 's3:GetObject', resource: url, doing: `read ${what} ${url}` };
  return callAws(scope, { ...call, remedies, limit, timeoutMs }, async (config) => {
    const { Body } = await s3Client(config).send(new GetObjectCommand(location));
    const bytes = (await Body?.transformToByteArray()) ?? new Uint8Array();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  });
}
