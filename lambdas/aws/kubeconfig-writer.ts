// Apart from the reader, so that the workers' bundles carry no S3 command that writes.
import { LIMITS } from '../contract/limits.ts';
import { Failure } from '../runtime/errors.ts';
import { encryptKubeconfig, type KubeconfigKey } from './kubeconfig-cipher.ts';
import { kubeconfigTooLarge } from './kubeconfig-store.ts';
import { parseS3Url } from './s3.ts';
import { callAws, type Timed } from './sdk.ts';

export interface WriteOptions extends KubeconfigKey {
  /** S3 user metadata. */
  metadata?: Record<string, string>;
}

/** Encrypts a kubeconfig and stores it at an `s3://` path, where `readKubeconfig` finds it. */
export async function writeKubeconfig(scope: Timed, path: string, text: string, options: WriteOptions): Promise<void> {
  const location = parseS3Url(path);
  const plain = Buffer.from(text);
  if (plain.length > LIMITS.kubeconfigBytes) throw new Failure(kubeconfigTooLarge(path));
  const Body = await encryptKubeconfig(scope, plain, options);
  const { PutObjectCommand, s3Client } = await import('./clients/s3-write.ts');
  const call = {
    service: 'S3',
    action: 's3:PutObject',
    resource: path,
    doing: `write the kubeconfig ${path}`,
    region: options.region,
    remedies: { NoSuchBucket: "Check the bucket's name" },
  };
  const command = new PutObjectCommand({ ...location, Body, Metadata: options.metadata });
  await callAws(scope, call, (config) => s3Client(config).send(command));
}
