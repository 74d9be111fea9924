import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { kubeconfigTooLarge } from '../../lambdas/aws/kubeconfig-store.ts';
import { writeKubeconfig } from '../../lambdas/aws/kubeconfig-writer.ts';
import { accessProperties } from '../../lambdas/contract/common.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import { parseKubeconfig } from '../../lambdas/kube/client/kubeconfig.ts';
import { decodeText } from '../../lambdas/kube/parsing/text.ts';
import { Redactor } from '../../lambdas/runtime/redactor.ts';
import { commandScope, configuredRegion } from '../publish/aws.ts';
import { print, progress } from '../terminal.ts';

const EXAMPLES = `
The whole file is uploaded, with the credentials of every context in it. Prints the value for KubeConfigPath.

Examples:
  cfn-kube kubeconfig prod.yaml s3://my-configs/prod --kms-key alias/kubeconfig
  kubectl config view --minify --flatten | cfn-kube kubeconfig - s3://my-configs/prod --kms-key alias/kubeconfig`;

interface KubeconfigOptions {
  kmsKey: string;
  kmsContext: string;
  kubeContext?: string;
}

export function define(command: Command): void {
  command
    .argument('<file>', 'a kubeconfig, or - for standard input')
    .argument('<s3-url>', 's3://bucket/key to write to')
    .requiredOption('--kms-key <key>', "a KMS key's id, ARN or alias")
    .addOption(
      new Option('--kms-context <value>', 'the value for KubeConfigKmsContext').default(
        accessProperties.KubeConfigKmsContext.parse(undefined),
      ),
    )
    .option('--kube-context <name>', 'the context to check, if templates will not use the current one')
    .addHelpText('after', EXAMPLES)
    .action(upload);
}

async function upload(
  file: string,
  url: string,
  { kmsKey, kmsContext, kubeContext }: KubeconfigOptions,
): Promise<void> {
  if (!accessProperties.KubeConfigPath.safeParse(url).success)
    throw new Error(`"${url}" is not an s3://bucket/key URL`);
  if (!kmsContext) throw new Error('--kms-context must not be empty');
  const source = file === '-' ? 'on standard input' : file;
  const text = decodeText(await read(file, source), source);
  // What a worker would refuse is refused now, and not in the middle of a deployment.
  const { server } = parseKubeconfig(text, source, kubeContext, new Redactor());
  await writeKubeconfig(commandScope(), url, text, { kmsKeyId: kmsKey, kmsContext, region: await configuredRegion() });
  progress(`Uploaded the kubeconfig for ${new URL(server).host}, with KubeConfigKmsContext ${kmsContext}`);
  print(url);
}

async function read(file: string, source: string): Promise<Buffer> {
  const stream = createReadStream(file, { fd: file === '-' ? 0 : undefined, end: LIMITS.kubeconfigBytes });
  const bytes = await buffer(stream).catch(({ code, message }: NodeJS.ErrnoException) => {
    throw new Error(`Cannot read the kubeconfig ${source}: ${code === 'ENOENT' ? 'no such file' : message}`);
  });
  if (bytes.length > LIMITS.kubeconfigBytes) throw new Error(kubeconfigTooLarge(source));
  return bytes;
}
