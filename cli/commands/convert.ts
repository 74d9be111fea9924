import { basename, resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { Failure } from '../../lambdas/runtime/errors.ts';
import type { Conversion } from '../convert/conversion.ts';
import { readInputs } from '../convert/inputs.ts';
import { convertManifests, type ManifestOptions } from '../convert/manifests.ts';
import { convertTemplate, isTemplate, type MigrationStep } from '../convert/templates.ts';
import { progress, warn } from '../terminal.ts';

type Options = Omit<ManifestOptions, 'name'> & { name?: string; step?: MigrationStep };

const EXAMPLES = `
Examples:
  cfn-kube convert k8s/ > app.yaml                        a template from a folder of manifests
  kubectl kustomize prod | cfn-kube convert - > app.yaml  the same from standard input
  cfn-kube convert web.yaml --to cdk > lib/web.ts         a CDK construct
  cfn-kube convert k8s/ --bundle all.yaml > app.yaml      keep the objects in a file for S3
  cfn-kube convert old-stack.yaml > new-stack.yaml        replace AWSQS::Kubernetes::* resources`;

export function define(command: Command): void {
  command
    .argument('<inputs...>', 'files, folders, or - for standard input; or one template')
    .addOption(new Option('--to <format>', 'what to write').choices(['template', 'cdk']).default('template'))
    .option(
      '--name <Name>',
      'the logical id or class name (default: from the first input)',
      matching(/^[A-Z][A-Za-z\d]{0,99}$/, 'letters and digits, starting with a capital'),
    )
    .option(
      '-n, --namespace <name>',
      'for objects that name none',
      matching(/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/, 'a namespace name'),
    )
    .option('--text', 'keep the manifest as text, with its comments')
    .option(
      '--url <url>',
      'leave the objects out, and read them from this URL',
      matching(/^(s3|https?):\/\/\S+$/, 'an s3://, https:// or http:// URL'),
    )
    .option('--bundle <file>', 'write the objects to this file for you to upload, and pin it with Sha256')
    .addOption(
      new Option('--step <step>', 'for a deployed AWSQS template: the step of its migration').choices([
        'retain',
        'adopt',
      ]),
    )
    .addHelpText('after', EXAMPLES)
    .action(async (paths: string[], options: Options) => {
      const { output, warnings, notes } = await convert(paths, options);
      process.stdout.write(output);
      warnings.forEach(warn);
      notes.forEach(progress);
    });
}

async function convert(paths: string[], options: Options): Promise<Conversion> {
  const inputs = await readInputs(paths);
  const template = inputs.find(({ text }) => isTemplate(text));
  const { to, name, namespace, text, url, bundle, step } = options;
  if (!template) {
    if (step) throw new Failure('--step is for a template with AWSQS::Kubernetes resources');
    if (bundle && inputs.some((input) => resolve(input.name) === resolve(bundle))) {
      throw new Failure(`${bundle} is one of the inputs. Give --bundle a file outside them`);
    }
    return convertManifests(inputs, { ...options, name: name ?? nameFrom(paths[0] ?? '-') });
  }
  if (inputs.length > 1) throw new Failure(`${template.name} is a CloudFormation template. Convert it on its own`);
  if (to === 'cdk' || name || namespace || text || url || bundle) {
    throw new Failure(`${template.name} is a CloudFormation template, and only --step applies to one`);
  }
  return convertTemplate(template, step);
}

/** `ingress-nginx.yaml` gives `IngressNginx`. */
function nameFrom(path: string): string {
  const words =
    path === '-'
      ? []
      : (basename(resolve(path))
          .replace(/(\.(ya?ml|json|gz))+$/i, '')
          .match(/[A-Za-z\d]+/g) ?? []);
  const name = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
  return (
    name
      .replace(/^\d+/, '')
      .slice(0, 100)
      .replace(/^[a-z]/, (first) => first.toUpperCase()) || 'App'
  );
}

function matching(pattern: RegExp, what: string): (value: string) => string {
  return (value) => {
    if (!pattern.test(value)) throw new InvalidArgumentError(`It must be ${what}.`);
    return value;
  };
}
