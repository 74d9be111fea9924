import { CreateKeyCommand, EncryptCommand, KMSClient } from '@aws-sdk/client-kms';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { clientConfig } from './endpoint.ts';

// Spelt out, so that the user's own AWS settings cannot clash with the endpoint.
const PLAIN = { useFipsEndpoint: false, useDualstackEndpoint: false, defaultsMode: 'standard' } as const;

export async function putObject(motoUrl: string, s3Url: string, body: string | Uint8Array): Promise<void> {
  const [, Bucket, Key] = /^s3:\/\/([^/]+)\/(.+)$/s.exec(s3Url) ?? [];
  if (!Bucket) throw new Error(`"${s3Url}" is not of the form s3://bucket/key`);
  const s3 = new S3Client({ ...clientConfig(motoUrl), ...PLAIN, forcePathStyle: true });
  await s3.send(new CreateBucketCommand({ Bucket }));
  await s3.send(new PutObjectCommand({ Bucket, Key, Body: body }));
}

/** Raw KMS ciphertext under a new key, as the Quick Start wrote it. */
export async function encrypt(motoUrl: string, text: string, kmsContext: string): Promise<Uint8Array> {
  const kms = new KMSClient({ ...clientConfig(motoUrl), ...PLAIN });
  const { KeyMetadata } = await kms.send(new CreateKeyCommand({}));
  const input = { KeyId: KeyMetadata?.Arn, Plaintext: Buffer.from(text), EncryptionContext: { QSContext: kmsContext } };
  return (await kms.send(new EncryptCommand(input))).CiphertextBlob ?? new Uint8Array();
}
