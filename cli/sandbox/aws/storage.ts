// Plain calls to moto, which checks no signature. An SDK would be slow to load, and would read the user's AWS settings.
import { encode } from '../../../lambdas/aws/sdk.ts';
import { type HttpRequest, send } from '../../../lambdas/runtime/http.ts';
import { REGION } from '../types.ts';

export async function putObject(motoUrl: string, s3Url: string, body: string | Uint8Array): Promise<void> {
  const [, bucket, key] = /^s3:\/\/([^/]+)\/(.+)$/s.exec(s3Url) ?? [];
  if (!bucket || !key) throw new Error(`"${s3Url}" is not of the form s3://bucket/key`);
  const headers = { 'content-type': 'application/octet-stream' };
  await call(motoUrl, 's3', { method: 'PUT', path: `/${encode(bucket)}`, body: '' });
  const path = `/${[bucket, ...key.split('/')].map(encode).join('/')}`;
  await call(motoUrl, 's3', { method: 'PUT', path, headers, body });
}

/** Raw KMS ciphertext under a new key, as the Quick Start wrote it. */
export async function encrypt(motoUrl: string, text: string, kmsContext: string): Promise<Buffer> {
  const kms = async <T>(operation: string, input: object): Promise<T> => {
    const headers = { 'content-type': 'application/x-amz-json-1.1', 'x-amz-target': `TrentService.${operation}` };
    return JSON.parse(await call(motoUrl, 'kms', { method: 'POST', path: '/', headers, body: JSON.stringify(input) }));
  };
  const { KeyMetadata } = await kms<{ KeyMetadata: { Arn: string } }>('CreateKey', {});
  const { CiphertextBlob } = await kms<{ CiphertextBlob: string }>('Encrypt', {
    KeyId: KeyMetadata.Arn,
    Plaintext: Buffer.from(text).toString('base64'),
    EncryptionContext: { QSContext: kmsContext },
  });
  return Buffer.from(CiphertextBlob, 'base64');
}

async function call(
  motoUrl: string,
  service: string,
  request: Pick<HttpRequest, 'method' | 'path' | 'headers' | 'body'>,
): Promise<string> {
  const scope = `AKIASANDBOXUSER/20250101/${REGION}/${service}/aws4_request`;
  const authorization = `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=none`;
  const headers = { ...request.headers, authorization };
  const { status, body } = await send({ ...request, url: new URL(motoUrl), headers, timeoutMs: 120_000, peer: 'moto' });
  if (status === 200) return body.toString();
  const said = /<Message>(.*?)</s.exec(body.toString())?.[1] ?? body.toString();
  throw new Error(`The sandbox's ${service.toUpperCase()} refused ${request.method} ${request.path}: ${said}`);
}
