// What `try` prints. With `--json` the running commentary goes to standard error, and one document to standard output.
import type { ResourceDiff } from '../diff/types.ts';
import type { StackEvent, StackResult } from '../runner/index.ts';
import type { Template } from '../template/template.ts';
import { type Colors, colors, counted, errorColors, oneLine, print, warn } from '../terminal.ts';
import type { Difference } from './differences.ts';
import type { Aftermath, Leftover } from './leftovers.ts';

export type Action = 'create' | 'update' | 'rollback' | 'delete';

export interface Operation extends StackResult {
  action: Action;
  stack: string;
  template?: string;
  diff?: ResourceDiff[];
  /** After a rehearsed rollback: each object that is not as it was. */
  differences?: Difference[];
}

export interface Kept {
  kubeconfig: string;
  /** For `cfn-kube diff`, `cfn-kube drift` and the AWS CLI. */
  env: Record<string, string>;
  tools: string;
}

type Subject = Pick<StackEvent, 'stack' | 'logicalId'>;

const SAME_WAIT_MS = 15_000;
const MOST_NAMED = 4;
const HEADINGS = {
  diff: 'Changes to',
  create: 'Creating',
  update: 'Updating',
  rollback: 'Updating and rolling back',
  delete: 'Deleting',
};

export class Report {
  readonly colors: Colors;
  readonly #isJson: boolean;
  readonly #nameWidth: number;
  readonly #operations: Operation[] = [];
  readonly #events: StackEvent[] = [];
  readonly #warnings = new Set<string>();
  readonly #aftermath: Aftermath = { leftovers: [], removed: [] };
  /** Resources that the sandbox does not make, and those of them that the running operation has met. */
  readonly #neverMade = new Set<string>();
  readonly #skipped = new Map<string, StackEvent>();
  readonly #waitShownAt = new Map<string, number>();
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

  /** Each message once. */
  warn(message: string): void {
    if (!this.#warnings.has(message)) warn(message);
    this.#warnings.add(message);
  }

  event(event: StackEvent): void {
    this.#events.push(event);
    const { stack, logicalId, type, status, reason } = event;
    const key = `${stack}/${logicalId}`;
    if (status === 'CREATE_SKIPPED') this.#neverMade.add(key);
    else if (!status.endsWith('SKIPPED')) this.#neverMade.delete(key);
    if (this.#neverMade.has(key)) this.#skipped.set(key, event);
    else this.#row(event, type, this.#paint(status), reason);
  }

  waiting(subject: Subject, message: string): void {
    const { type = '' } =
      this.#events.findLast(({ stack, logicalId }) => stack === subject.stack && logicalId === subject.logicalId) ?? {};
    // A step that is tried again says the same every few seconds.
    const key = JSON.stringify([subject, message]);
    if (Date.now() - (this.#waitShownAt.get(key) ?? 0) < SAME_WAIT_MS) return;
    this.#waitShownAt.set(key, Date.now());
    this.#row(subject, type, this.colors.dim('waiting:'), message);
  }

  end(operation: Operation): void {
    this.#operations.push(operation);
    if (this.#skipped.size > 0) this.line(this.colors.dim(skippedLine([...this.#skipped.values()])));
    this.#skipped.clear();
    if (operation.differences) this.#showDifferences(operation.differences);
    const outputs = Object.entries(operation.outputs);
    if (!operation.succeeded || outputs.length === 0) return;
    this.line(this.colors.bold('Outputs'));
    for (const [name, value] of outputs) this.line(`  ${name} = ${oneLine(value)}`);
  }

  /** Ends a round. */
  aftermath({ leftovers, removed }: Aftermath): void {
    this.#aftermath.leftovers.push(...leftovers);
    this.#aftermath.removed.push(...removed);
    this.line();
    this.#showLeftovers(leftovers);
    if (removed.length > 0)
      this.line(this.colors.yellow(this.colors.bold('There before the stack, and deleted with it')));
    for (const object of removed) this.line(`  ${oneLine(object)}`);
  }

  /** Ends the report, with the sandbox still up. */
  keep(kept: Kept): void {
    this.line();
    this.#showKept(kept);
    this.#printDocument(kept);
  }

  finish(): void {
    this.#printDocument(this.#aftermath);
  }

  #row({ stack, logicalId }: Subject, type: string, status: string, reason?: string): void {
    const name = [...stack.split('/').slice(1), logicalId].join('/');
    const seconds = `${((Date.now() - this.#startedAt) / 1000).toFixed(1)}s`.padStart(7);
    const columns = [this.colors.dim(seconds), name.padEnd(this.#nameWidth), type.padEnd(26), status];
    this.line([...columns, ...(reason ? [oneLine(reason)] : [])].join('  '));
  }

  #printDocument(ending: Aftermath | Kept): void {
    if (!this.#isJson) return;
    const { outputs = {} } = this.#operations.findLast(({ action }) => action !== 'delete') ?? {};
    const [operations, events, warnings] = [this.#operations, this.#events, [...this.#warnings]];
    print(
      JSON.stringify(
        { version: 1, succeeded: !this.failure, outputs, operations, events, warnings, ...ending },
        null,
        2,
      ),
    );
  }

  #showDifferences(differences: Difference[]): void {
    const { green, yellow, bold } = this.colors;
    if (differences.length === 0) this.line(green('Every object has the UID and the content that it had.'));
    else this.line(yellow(bold('Not as it was before the update')));
    for (const { object, change } of differences) this.line(`  ${oneLine(object)}: ${change}`);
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

/** A few by name. Many by their commonest types. */
function skippedLine(events: StackEvent[]): string {
  const counts = new Map<string, number>();
  for (const { type } of events) counts.set(type, (counts.get(type) ?? 0) + 1);
  const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, MOST_NAMED);
  const others = commonest.reduce((rest, [, count]) => rest - count, events.length);
  const parts =
    events.length <= MOST_NAMED
      ? events.map(({ logicalId, type }) => `${logicalId} (${type})`)
      : [...commonest.map(([type, count]) => `${count} ${type}`), ...(others > 0 ? [`${others} more`] : [])];
  return `Skipped ${counted(events.length, 'resource')} that the sandbox does not make: ${parts.join(', ')}`;
}
