import { type Command, Option } from 'commander';
import { writeKubeconfig } from '../../lambdas/aws/kubeconfig-writer.ts';
import { accessProperties } from '../../lambdas/contract/common.ts';
import { LocalFileNamed, parseKubeconfig } from '../../lambdas/kube/client/kubeconfig.ts';
import { Redactor } from '../../lambdas/runtime/redactor.ts';
import { KubeContext } from '../kubeconfig/context.ts';
import { type KubeconfigFile, readKubeconfig } from '../kubeconfig/file.ts';
import { commandScope, configuredRegion } from '../publish/aws.ts';
import { print, progress } from '../terminal.ts';

const EXAMPLES = `
Uploads one context, with the certificates and keys that it names. A file given without --context is uploaded whole,
with the credentials of every context in it. Prints the value for KubeConfigPath.

Examples:
  cfn-kube kubeconfig s3://my-configs/prod --context prod --kms-key alias/kubeconfig
  cfn-kube kubeconfig prod.yaml s3://my-configs/prod --kms-key alias/kubeconfig`;

interface KubeconfigOptions {
  kmsKey: string;
  kmsContext: string;
  context?: string;
  kubeContext?: string;
}

export function define(command: Command): void {
  command
    .usage('[options] [file] <s3-url>')
    .argument('[file]', 'a kubeconfig, or - for standard input (default: KUBECONFIG, or ~/.kube/config)')
    .argument('[s3-url]', 's3://bucket/key to write to')
    .requiredOption('--kms-key <key>', "a KMS key's id, ARN or alias")
    .addOption(
      new Option('--kms-context <value>', 'the value for KubeConfigKmsContext').default(
        accessProperties.KubeConfigKmsContext.parse(undefined),
      ),
    )
    .option('--context <name>', 'the one context to upload (default: the current one)')
    .addOption(
      new Option(
        '--kube-context <name>',
        'in a whole file, the context to check in place of the current one',
      ).conflicts('context'),
    )
    .addHelpText('after', EXAMPLES)
    .action((first: string | undefined, second: string | undefined, options: KubeconfigOptions) =>
      second === undefined ? upload(undefined, first ?? '', options) : upload(first, second, options),
    );
}

async function upload(file: string | undefined, url: string, options: KubeconfigOptions): Promise<void> {
  const { kmsKey, kmsContext, kubeContext } = options;
  if (!accessProperties.KubeConfigPath.safeParse(url).success) {
    throw new Error(url ? `"${url}" is not an s3://bucket/key URL` : 'Give the s3://bucket/key URL to write to');
  }
  if (!kmsContext) throw new Error('--kms-context must not be empty');
  const { text, source } = await contentOf(file, options);
  // What a worker would refuse is refused now, and not in the middle of a deployment.
  const { server } = parseKubeconfig(text, source, kubeContext, new Redactor());
  await writeKubeconfig(commandScope(), url, text, { kmsKeyId: kmsKey, kmsContext, region: await configuredRegion() });
  progress(`Uploaded the kubeconfig for ${new URL(server).host}, with KubeConfigKmsContext ${kmsContext}`);
  print(url);
}

async function contentOf(
  path: string | undefined,
  { context, kubeContext }: KubeconfigOptions,
): Promise<KubeconfigFile> {
  const file = path === undefined ? undefined : await readKubeconfig(path);
  // Templates may pick any context of a whole file, with KubeContext.
  if (file && !context && !namesLocalFile(file, kubeContext)) return file;
  const name = context ?? kubeContext;
  const picked = file ? new KubeContext([file], name) : await KubeContext.fromEnvironment(name);
  return { text: picked.flatten(), source: `context ${picked.name}` };
}

function namesLocalFile({ text, source }: KubeconfigFile, context: string | undefined): boolean {
  try {
    parseKubeconfig(text, source, context, new Redactor());
    return false;
  } catch (error) {
    if (error instanceof LocalFileNamed) return true;
    throw error;
  }
}
