import { LIMITS, MIB } from '../contract/limits.ts';
import { Failure } from '../runtime/errors.ts';
import { getObjectDirectly } from './direct-calls.ts';
import { decryptKubeconfig } from './kubeconfig-cipher.ts';
import { readS3Object } from './s3.ts';
import type { Timed } from './sdk.ts';

// An envelope holds the file in base64, next to its encrypted key.
const STORED_BYTES = Math.ceil((LIMITS.kubeconfigBytes * 4) / 3) + 16_384;

/** The plain text of the encrypted kubeconfig at an `s3://` path. */
export async function readKubeconfig(scope: Timed, path: string, kmsContext: string): Promise<string> {
  const limit = { bytes: STORED_BYTES, message: kubeconfigTooLarge(path) };
  const stored =
    (await getObjectDirectly(scope, path, limit)) ??
    (await readS3Object(scope, path, { what: 'the kubeconfig', limit }));
  const plain = await decryptKubeconfig(scope, stored, path, kmsContext);
  if (plain.length > LIMITS.kubeconfigBytes) throw new Failure(limit.message);
  return plain.toString();
}

export function kubeconfigTooLarge(path: string): string {
  const limit = `${LIMITS.kubeconfigBytes / MIB} MiB`;
  return `The kubeconfig ${path} is larger than the limit of ${limit}. Keep only the contexts that you need`;
}
