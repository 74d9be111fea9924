import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { kubeconfigTooLarge } from '../../lambdas/aws/kubeconfig-store.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import { decodeText } from '../../lambdas/kube/parsing/text.ts';

export interface KubeconfigFile {
  text: string;
  /** Completes "The kubeconfig ...". */
  source: string;
  /** Absent for standard input. */
  path?: string;
}

/** `-` is standard input. */
export async function readKubeconfig(file: string): Promise<KubeconfigFile> {
  const path = file === '-' ? undefined : file;
  const source = path ?? 'on standard input';
  const stream = createReadStream(file, { fd: path ? undefined : 0, end: LIMITS.kubeconfigBytes });
  const bytes = await buffer(stream).catch(({ code, message }: NodeJS.ErrnoException) => {
    throw new Error(`Cannot read the kubeconfig ${source}: ${code === 'ENOENT' ? 'no such file' : message}`);
  });
  if (bytes.length > LIMITS.kubeconfigBytes) throw new Error(kubeconfigTooLarge(source));
  return { text: decodeText(bytes, source), source, path };
}
