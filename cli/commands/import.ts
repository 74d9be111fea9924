import type { Command } from 'commander';
import { addOutputOptions, namespaceOption, show } from '../convert/command.ts';
import { identifierFrom } from '../convert/conversion.ts';
import { connect } from '../import/connect.ts';
import { type ImportOptions, importNamespace } from '../import/import.ts';

type Options = Omit<ImportOptions, 'name' | 'namespace'> & { name?: string; namespace?: string; context?: string };

const EXAMPLES = `
It reads the cluster with your kubeconfig, and changes nothing there. It writes out no Secret, and no value that may hold a
credential. Standard error says what was left out.

Examples:
  cfn-kube import --namespace shop > shop.yaml            all that runs there
  cfn-kube import -n shop --store-credentials > shop.yaml the same, with its credentials put into Secrets Manager
  cfn-kube import -n shop -l app=web --context prod       what a label selector matches
  cfn-kube import -n shop deploy/web release/redis        an object and a Helm release
  cfn-kube import -n shop --to cdk > lib/shop.ts          a CDK construct; --to python for Python`;

export function define(command: Command): void {
  command
    .argument('[names...]', 'kind/name, release/name, or a name alone (default: everything)')
    .addOption(namespaceOption("the namespace to read (default: the context's)"))
    .option('-l, --selector <labels>', 'only what this label selector matches, as in kubectl')
    .option('--context <name>', 'a context of your kubeconfig (default: the current one)');
  addOutputOptions(command, 'the namespace')
    .addHelpText('after', EXAMPLES)
    .action(async (names: string[], options: Options) => {
      if (names.length > 0 && options.selector) throw new Error('Give names or --selector, not both');
      const client = await connect(options.context);
      const namespace = options.namespace ?? client.connection.namespace;
      const name = options.name ?? identifierFrom(namespace);
      show(await importNamespace(client, names, { ...options, namespace, name }));
    });
}
