// What `try` prints. With `--json` the running commentary goes to standard error, and one document to standard output.
import type { ResourceDiff } from '../diff/types.ts';
import type { StackEvent, StackResult } from '../runner/index.ts';
import type { Template } from '../template/template.ts';
import { type Colors, colors, errorColors, oneLine, print } from '../terminal.ts';
import type { Leftover } from './leftovers.ts';

export type Action = 'create' | 'update' | 'delete';

export interface Operation extends StackResult {
  action: Action;
  stack: string;
  template?: string;
  diff?: ResourceDiff[];
}

export interface Kept {
  kubeconfig: string;
  /** For `cfn-kube diff`, `cfn-kube drift` and the AWS CLI. */
  env: Record<string, string>;
  tools: string;
}

const HEADINGS = { diff: 'Changes to', create: 'Creating', update: 'Updating', delete: 'Deleting' };

export class Report {
  readonly colors: Colors;
  readonly #isJson: boolean;
  readonly #nameWidth: number;
  readonly #operations: Operation[] = [];
  readonly #events: StackEvent[] = [];
  readonly #startedAt = Date.now();

  constructor(isJson: boolean, names: string[]) {
    this.#isJson = isJson;
    this.colors = isJson ? errorColors : colors;
    this.#nameWidth = Math.min(
      48,
      names.reduce((widest, { length }) => Math.max(widest, length), 0),
    );
  }

  get failure(): Operation | undefined {
    return this.#operations.find(({ succeeded }) => !succeeded);
  }

  line(text = ''): void {
    (this.#isJson ? process.stderr : process.stdout).write(`${text}\n`);
  }

  begin(action: Action | 'diff', stack: string, template?: Template): void {
    this.line();
    this.line(
      this.colors.bold(oneLine(`${HEADINGS[action]} ${stack}${template ? ` from ${template.source.name}` : ''}`)),
    );
  }

  event(event: StackEvent): void {
    this.#events.push(event);
    const { stack, logicalId, type, status, reason } = event;
    const name = [...stack.split('/').slice(1), logicalId].join('/');
    const seconds = `${((Date.now() - this.#startedAt) / 1000).toFixed(1)}s`.padStart(7);
    const columns = [this.colors.dim(seconds), name.padEnd(this.#nameWidth), type.padEnd(26), this.#paint(status)];
    this.line([...columns, ...(reason ? [oneLine(reason)] : [])].join('  '));
  }

  end(operation: Operation): void {
    this.#operations.push(operation);
    const outputs = Object.entries(operation.outputs);
    if (!operation.succeeded || outputs.length === 0) return;
    this.line(this.colors.bold('Outputs'));
    for (const [name, value] of outputs) this.line(`  ${name} = ${oneLine(value)}`);
  }

  finish(ending: { leftovers: Leftover[] } | Kept): void {
    this.line();
    if ('leftovers' in ending) this.#showLeftovers(ending.leftovers);
    else this.#showKept(ending);
    if (!this.#isJson) return;
    const { outputs = {} } = this.#operations.findLast(({ action }) => action !== 'delete') ?? {};
    const [operations, events] = [this.#operations, this.#events];
    print(JSON.stringify({ version: 1, succeeded: !this.failure, outputs, operations, events, ...ending }, null, 2));
  }

  #showLeftovers(leftovers: Leftover[]): void {
    if (leftovers.length === 0) this.line(this.colors.green('Nothing is left in the cluster.'));
    const [kept, leaked] = [leftovers.filter(({ kept }) => kept), leftovers.filter(({ kept }) => !kept)];
    if (kept.length > 0) this.line(this.colors.bold('Kept in the cluster on purpose'));
    for (const leftover of kept) this.line(`  ${oneLine(`${leftover.object}: ${leftover.kept}`)}`);
    if (leaked.length > 0) this.line(this.colors.red(this.colors.bold('Left behind in the cluster')));
    for (const { object } of leaked) this.line(`  ${oneLine(object)}`);
  }

  #showKept({ kubeconfig, env, tools }: Kept): void {
    const quoted = (value: string): string =>
      /^[\w./:-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
    this.line(this.colors.bold('The sandbox stays up until Ctrl-C. In another shell:'));
    this.line(`  export KUBECONFIG=${quoted(kubeconfig)}`);
    this.line(`  export PATH="$PATH":${quoted(tools)}`);
    this.line('  unset AWS_PROFILE AWS_SESSION_TOKEN');
    for (const [name, value] of Object.entries(env)) this.line(`  export ${name}=${quoted(value)}`);
  }

  #paint(status: string): string {
    const { red, yellow, green, dim, cyan } = this.colors;
    if (status.endsWith('FAILED')) return red(status);
    if (status.includes('ROLLBACK')) return yellow(status);
    if (status.endsWith('COMPLETE')) return green(status);
    return status.endsWith('SKIPPED') ? dim(status) : cyan(status);
  }
}
