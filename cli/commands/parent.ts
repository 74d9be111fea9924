import { basename, join } from 'node:path';
import type { Command } from 'commander';
import { writeYaml, yamlDocument } from '../convert/write-yaml.ts';
import { packageRoot } from '../package-root.ts';
import { parentOf } from '../publish/parent-template.ts';
import { readTemplate } from '../template/read.ts';
import { print, progress } from '../terminal.ts';

const EXAMPLES = `
The parent is templates/quickstart.yaml, made to pass exactly the parameters that the workload declares.
It asks for those that the provider cannot give, and repeats the workload's outputs.

Example:
  cfn-kube parent shop.yaml > parent.yaml`;

export function define(command: Command): void {
  command
    .argument('<workload>', "the workload's template")
    .option('--key <path>', 'where it will be, under QSS3KeyPrefix (default: templates/<its file name>)')
    .addHelpText('after', EXAMPLES)
    .action(async (path: string, { key = `templates/${basename(path)}` }: { key?: string }) => {
      const quickstart = await readTemplate(join(packageRoot(), 'templates/quickstart.yaml'));
      print(writeYaml(yamlDocument(parentOf(quickstart, await readTemplate(path), key))).trimEnd());
      progress(`Upload ${path} to s3://<QSS3BucketName>/<QSS3KeyPrefix>${key}, then deploy this parent`);
    });
}
