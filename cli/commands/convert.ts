import { basename, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { listOption } from '../arguments.ts';
import { addOutputOptions, namespaceOption, show } from '../convert/command.ts';
import { type Conversion, identifierFrom } from '../convert/conversion.ts';
import { readInputs, STANDARD_INPUT } from '../convert/inputs.ts';
import { convertManifests, type ManifestOptions } from '../convert/manifests.ts';
import { convertTemplate, convertTree } from '../convert/template-tree.ts';
import { isTemplate, type MigrationOptions } from '../convert/templates.ts';

type Options = Omit<ManifestOptions, 'name'> & MigrationOptions & { name?: string; out?: string };

const EXAMPLES = `
Examples:
  cfn-kube convert k8s/ > app.yaml                        a template from a folder of manifests
  cfn-kube convert overlays/prod > app.yaml               the same from a kustomization
  kubectl get deploy,svc -o yaml | cfn-kube convert -     the same from standard input, cleaned
  cfn-kube convert web.yaml --to cdk > lib/web.ts         a CDK construct; --to python for Python
  cfn-kube convert k8s/ --bundle all.yaml > app.yaml      keep the objects in a file for S3
  cfn-kube convert old-stack.yaml > new-stack.yaml        replace AWSQS::Kubernetes::* resources and HttpProxy
  cfn-kube convert stack.yaml --step retain > next.yaml   start to move a deployed Quick Start stack over
  cfn-kube convert root.yaml --step retain --out retained/  the same for a template and those nested in it`;

export function define(command: Command): void {
  addOutputOptions(command, 'the first input')
    .argument('<inputs...>', 'files, folders, kustomizations, or - for standard input; or one template')
    .addOption(namespaceOption('for objects that name none'))
    .addOption(
      new Option('--step <step>', 'for a deployed Quick Start template: the step of its migration').choices([
        'retain',
        'adopt',
      ]),
    )
    .option('--out <folder>', 'for a template: write it and its nested templates into this folder')
    .addOption(
      listOption('--old-token <name>', "a ServiceToken of the template that is one of the Quick Start's Lambdas"),
    )
    .addOption(listOption('--our-token <name>', "a ServiceToken of the template that is cfn-kube's already"))
    .addHelpText('after', EXAMPLES)
    .action(async (paths: string[], options: Options) => show(await convert(paths, options)));
}

async function convert(paths: string[], options: Options): Promise<Conversion> {
  const inputs = await readInputs(paths);
  const template = inputs.find(({ text }) => isTemplate(text));
  const { to, name, namespace, text, url, bundle, step, out, oldToken, ourToken } = options;
  if (!template) {
    const flag = (step && '--step') ?? (out && '--out') ?? (oldToken && '--old-token') ?? (ourToken && '--our-token');
    if (flag) throw new Failure(`${flag} is for a CloudFormation template of the EKS Quick Start`);
    if (bundle && inputs.some((input) => resolve(input.name) === resolve(bundle))) {
      throw new Failure(`${bundle} is one of the inputs. Give --bundle a file outside them`);
    }
    return convertManifests(inputs, { ...options, name: name ?? nameFrom(paths[0] ?? '-') });
  }
  if (inputs.length > 1) throw new Failure(`${template.name} is a CloudFormation template. Convert it on its own`);
  if (to !== 'template' || name || namespace || text || url || bundle || options.take || options.storeCredentials) {
    throw new Failure(
      `${template.name} is a CloudFormation template, and only --step, --out, --old-token and --our-token apply to one`,
    );
  }
  if (!out) return convertTemplate(template, step, { oldToken, ourToken });
  if (template.name === STANDARD_INPUT)
    throw new Failure('--out needs the root template as a file, to find the others');
  return convertTree(template, { step, oldToken, ourToken }, out);
}

function nameFrom(path: string): string {
  return identifierFrom(path === '-' ? '' : basename(resolve(path)).replace(/(\.(ya?ml|json|gz))+$/i, ''));
}
