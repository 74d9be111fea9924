// Reading a kubeconfig lies on most cold starts' path, and loading the S3 and KMS clients took a third of such a start.
// So one plain signed call comes first. Whatever it does not get is left to the SDK, which redirects, retries and explains.
import { orElse } from '../runtime/errors.ts';
import type { HttpRequest, HttpResponse } from '../runtime/http.ts';
import { parseS3Url } from './s3.ts';
import type { Timed } from './sdk.ts';
import { jsonOf, type SignedCall, signedCall } from './signing.ts';

const TIMEOUT_MS = 2000;
/** A path that a URL and a signature both take as it is written. */
const PLAIN_PATH = /^(\/[\w-][\w.-]*)+$/;

export async function getObjectDirectly(
  scope: Timed,
  url: string,
  limit: HttpRequest['limit'],
): Promise<Buffer | undefined> {
  const { Bucket, Key } = parseS3Url(url);
  const path = `/${Bucket}/${Key}`;
  // S3's FIPS endpoints take no bucket in the path.
  if (!PLAIN_PATH.test(path) || process.env.AWS_USE_FIPS_ENDPOINT) return undefined;
  const headers = { 'x-amz-content-sha256': 'UNSIGNED-PAYLOAD' };
  return (await tryOnce(scope, 's3', { path, headers, limit }))?.body;
}

export async function decryptDirectly(
  scope: Timed,
  ciphertext: Buffer,
  EncryptionContext: Record<string, string>,
): Promise<Buffer | undefined> {
  const response = await tryOnce(scope, 'kms', {
    method: 'POST',
    path: '/',
    headers: { 'content-type': 'application/x-amz-json-1.1', 'x-amz-target': 'TrentService.Decrypt' },
    body: JSON.stringify({ CiphertextBlob: ciphertext.toString('base64'), EncryptionContext }),
  });
  const plaintext = response && jsonOf(response).Plaintext;
  return typeof plaintext === 'string' ? Buffer.from(plaintext, 'base64') : undefined;
}

async function tryOnce(
  { clock }: Timed,
  service: 's3' | 'kms',
  call: Omit<SignedCall, 'timeoutMs' | 'peer'>,
): Promise<HttpResponse | undefined> {
  // Only the SDK knows dual-stack endpoints, and credentials that are not in the environment.
  if (!process.env.AWS_LAMBDA_FUNCTION_NAME || process.env.AWS_USE_DUALSTACK_ENDPOINT) return undefined;
  const timeoutMs = clock.budget(2 * TIMEOUT_MS) / 2;
  const response = await signedCall(service, { ...call, timeoutMs, peer: service }).catch(orElse(undefined));
  return response?.status === 200 ? response : undefined;
}
