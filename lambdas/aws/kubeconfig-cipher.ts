// A kubeconfig is stored as KMS's raw ciphertext where it fits, as the Quick Start stored it, and else in an envelope.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { Failure } from '../runtime/errors.ts';
import { decryptDirectly } from './direct-calls.ts';
import { callAws, regionOfArn, type Timed } from './sdk.ts';

const KMS_PLAINTEXT_BYTES = 4096;
const KMS_CIPHERTEXT_BYTES = 6144;
const ENVELOPE_START = '{"cfnKubeEnvelope":';
const CIPHER = 'aes-256-gcm';
const ENCRYPT_IT = 'Encrypt and upload it with `cfn-kube kubeconfig`';

/** The fields are base64. `key` is a one-time AES key, encrypted with KMS. */
interface Envelope {
  cfnKubeEnvelope: number;
  key: string;
  iv: string;
  tag: string;
  data: string;
}

export interface KubeconfigKey {
  /** A key's id, alias or ARN. */
  kmsKeyId: string;
  kmsContext: string;
  region?: string;
}

export async function encryptKubeconfig(scope: Timed, plain: Buffer, key: KubeconfigKey): Promise<Buffer> {
  if (plain.length <= KMS_PLAINTEXT_BYTES) return kmsEncrypt(scope, plain, key);
  const [dataKey, iv] = [randomBytes(32), randomBytes(12)];
  const cipher = createCipheriv(CIPHER, dataKey, iv);
  const data = Buffer.concat([cipher.update(plain), cipher.final()]);
  const envelope: Envelope = {
    cfnKubeEnvelope: 1,
    key: (await kmsEncrypt(scope, dataKey, key)).toString('base64'),
    iv: iv.toString('base64'),
    tag: cipher.getAuthTag().toString('base64'),
    data: data.toString('base64'),
  };
  return Buffer.from(JSON.stringify(envelope));
}

export async function decryptKubeconfig(scope: Timed, stored: Buffer, path: string, context: string): Promise<Buffer> {
  const text = stored.toString();
  if (text.startsWith(ENVELOPE_START)) return openEnvelope(scope, text, path, context);
  if (stored.length === 0) throw new Failure(`The kubeconfig ${path} is empty. ${ENCRYPT_IT}`);
  if (stored.length > KMS_CIPHERTEXT_BYTES || /\bclusters"?:/.test(text)) {
    throw new Failure(`The kubeconfig ${path} is not encrypted with KMS. ${ENCRYPT_IT}`);
  }
  return kmsDecrypt(scope, stored, path, context);
}

async function openEnvelope(scope: Timed, text: string, path: string, context: string): Promise<Buffer> {
  const version = Number.parseInt(text.slice(ENVELOPE_START.length), 10);
  if (version > 1) throw new Failure(`The kubeconfig ${path} has envelope version ${version}. Upgrade the provider`);
  const bytes = (field: string): Buffer => Buffer.from(field, 'base64');
  try {
    const { key, iv, tag, data }: Envelope = JSON.parse(text);
    const dataKey = await kmsDecrypt(scope, bytes(key), path, context);
    const decipher = createDecipheriv(CIPHER, dataKey, bytes(iv), { authTagLength: 16 }).setAuthTag(bytes(tag));
    return Buffer.concat([decipher.update(bytes(data)), decipher.final()]);
  } catch (error) {
    throw error instanceof Failure ? error : new Failure(`The kubeconfig ${path} is damaged. ${ENCRYPT_IT} again`);
  }
}

async function kmsEncrypt(scope: Timed, Plaintext: Buffer, key: KubeconfigKey): Promise<Buffer> {
  const { EncryptCommand, KMSClient } = await import('./clients/kms.ts');
  const call = {
    service: 'KMS',
    action: 'kms:Encrypt',
    resource: key.kmsKeyId,
    doing: `encrypt the kubeconfig with the key ${key.kmsKeyId}`,
    region: regionOfArn(key.kmsKeyId) ?? key.region,
    remedies: { NotFoundException: "Check the key's ARN and region" },
  };
  const input = { KeyId: key.kmsKeyId, Plaintext, EncryptionContext: { QSContext: key.kmsContext } };
  const output = await callAws(scope, call, (config) => new KMSClient(config).send(new EncryptCommand(input)));
  return Buffer.from(output.CiphertextBlob ?? []);
}

async function kmsDecrypt(scope: Timed, CiphertextBlob: Buffer, path: string, context: string): Promise<Buffer> {
  const input = { CiphertextBlob, EncryptionContext: { QSContext: context } };
  const plain = await decryptDirectly(scope, CiphertextBlob, input.EncryptionContext);
  if (plain) return plain;
  const { DecryptCommand, KMSClient } = await import('./clients/kms.ts');
  const checkContext =
    `Check that KubeConfigKmsContext ("${context}") is the encryption context that the file was encrypted with, ` +
    "and that its key is in the function's region";
  const call = {
    service: 'KMS',
    action: 'kms:Decrypt',
    resource: 'its key',
    doing: `decrypt the kubeconfig ${path}`,
    remedies: {
      InvalidCiphertextException: checkContext,
      AccessDeniedException: checkContext,
      DisabledException: 'Enable the key',
      KMSInvalidStateException: "Cancel the key's deletion and enable it",
    },
  };
  const output = await callAws(scope, call, (config) => new KMSClient(config).send(new DecryptCommand(input)));
  return Buffer.from(output.Plaintext ?? []);
}
