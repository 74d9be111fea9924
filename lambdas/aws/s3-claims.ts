// An object that we write lists, in its metadata, the resources that want it. It is deleted when the last one lets go,
// so a renamed logical id loses nothing, whether the update commits or rolls back.
import type { HeadObjectOutput } from '@aws-sdk/client-s3';
import { type ResourceRequest, stackLineage } from '../contract/request.ts';
import { digest } from '../runtime/digest.ts';
import type { Scope } from '../runtime/resource.ts';
import { type S3Location, s3UrlOf, TRANSFER_TIMEOUT_MS } from './s3.ts';
import { type AwsCall, callAws, encode, ignoring } from './sdk.ts';

const CLAIMS = 'cfn-kube-claims-v1';
/** Stands for whoever used the key before us. It is never withdrawn. */
const EARLIER_OWNER = 'earlier';

export function s3ClaimOf({ StackId, LogicalResourceId }: ResourceRequest, physicalId: string): string {
  return digest([stackLineage(StackId), LogicalResourceId, physicalId]);
}

/** The metadata to write to `location`, so that it carries `claim` and those that it has now. */
export async function claimMetadata(
  scope: Scope,
  location: S3Location,
  claim: string,
): Promise<Record<string, string>> {
  const existing = await head(scope, location);
  return { [CLAIMS]: [...new Set([...(existing ? claimsOn(existing) : []), claim])].join(' ') };
}

export async function copyClaimed(scope: Scope, from: S3Location, to: S3Location, claim: string): Promise<void> {
  const [source, metadata] = await Promise.all([head(scope, from), claimMetadata(scope, to, claim)]);
  await copy(scope, from, to, { ...source, Metadata: { ...source?.Metadata, ...metadata } });
}

export async function withdrawS3Claim(scope: Scope, location: S3Location, claim: string): Promise<void> {
  const existing = await head(scope, location);
  if (!existing || !claimsOn(existing).includes(claim)) return;
  const others = claimsOn(existing).filter((other) => other !== claim);
  if (others.length > 0) {
    scope.log.info(`Kept ${s3UrlOf(location)}: another resource writes it too, or it was there before`);
    return copy(scope, location, location, {
      ...existing,
      Metadata: { ...existing.Metadata, [CLAIMS]: others.join(' ') },
    });
  }
  const { DeleteObjectCommand, s3Client } = await import('./clients/s3-write.ts');
  await callAws(scope, about('DeleteObject', 'delete', location), (config) =>
    s3Client(config).send(new DeleteObjectCommand(location)),
  );
}

function claimsOn({ Metadata }: HeadObjectOutput): string[] {
  return Metadata?.[CLAIMS]?.split(' ') ?? [EARLIER_OWNER];
}

async function head(scope: Scope, location: S3Location): Promise<HeadObjectOutput | undefined> {
  const { HeadObjectCommand, s3Client } = await import('./clients/s3-write.ts');
  const call = { ...about('GetObject', 'look for', location), action: 's3:GetObject and s3:ListBucket' };
  return callAws(scope, call, (config) => s3Client(config).send(new HeadObjectCommand(location))).catch(
    ignoring('NotFound', 'NoSuchBucket'),
  );
}

async function copy(scope: Scope, from: S3Location, to: S3Location, headers: HeadObjectOutput): Promise<void> {
  const { CopyObjectCommand, s3Client } = await import('./clients/s3-write.ts');
  const { Metadata, ContentType, ContentEncoding, ContentDisposition, CacheControl } = headers;
  const command = new CopyObjectCommand({
    ...to,
    ...{ Metadata, ContentType, ContentEncoding, ContentDisposition, CacheControl },
    CopySource: `${from.Bucket}/${from.Key.split('/').map(encode).join('/')}`,
    MetadataDirective: 'REPLACE',
    // Copying tags would need rights on them in both buckets.
    TaggingDirective: 'REPLACE',
  });
  const remedies = { NoSuchKey: 'Check Prefix and Objects', NoSuchBucket: "Check both buckets' names" };
  const call = { ...about('PutObject', `copy ${s3UrlOf(from)} to`, to), remedies, timeoutMs: TRANSFER_TIMEOUT_MS };
  await callAws(scope, call, (config) => s3Client(config).send(command));
}

function about(operation: string, verb: string, location: S3Location): AwsCall {
  const resource = s3UrlOf(location);
  return { service: 'S3', action: `s3:${operation}`, resource, doing: `${verb} ${resource}` };
}
