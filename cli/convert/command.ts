// The options and the output that `convert` and `import` share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { listOption } from '../arguments.ts';
import { progress, warn } from '../terminal.ts';
import type { Conversion } from './conversion.ts';
import { WRITERS } from './write-workload.ts';

/** `nameSource` is what the default of `--name` is made from. */
export function addOutputOptions(command: Command, nameSource: string): Command {
  return command
    .addOption(
      new Option('--to <format>', 'what to write; cdk is TypeScript').choices(Object.keys(WRITERS)).default('template'),
    )
    .option(
      '--name <Name>',
      `the logical id or class name (default: from ${nameSource})`,
      matching(/^[A-Z][A-Za-z\d]{0,99}$/, 'letters and digits, starting with a capital'),
    )
    .option('--text', 'write the manifest as text, which keeps any comments')
    .option(
      '--url <url>',
      'leave the objects out, and read them from this URL',
      matching(/^(s3|https?):\/\/\S+$/, 'an s3://, https:// or http:// URL'),
    )
    .option('--bundle <file>', 'write the objects to this file for you to upload, and pin it with Sha256')
    .option('--store-credentials', 'write the credentials that are left out to Secrets Manager')
    .addOption(listOption('--take <key>', 'write out a value that was left out as a credential'));
}

export function namespaceOption(description: string): Option {
  return new Option('-n, --namespace <name>', description).argParser(
    matching(/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/, 'a namespace name'),
  );
}

export function show({ output, warnings, notes }: Conversion): void {
  process.stdout.write(output);
  warnings.forEach(warn);
  notes.forEach(progress);
}

function matching(pattern: RegExp, what: string): (value: string) => string {
  return (value) => {
    if (!pattern.test(value)) throw new InvalidArgumentError(`It must be ${what}.`);
    return value;
  };
}
