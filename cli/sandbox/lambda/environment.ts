import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex, Readable } from 'node:stream';
import { ACCOUNT_ID, type FunctionDefinition, type InvokeResult, type LogLine, REGION } from '../types.ts';
import { killGroup, signalGroup, type Workspace } from '../workspace.ts';
import { BOOTSTRAP } from './bootstrap.ts';

export const DEFAULTS = { handler: 'index.handler', timeoutSeconds: 900, memoryMb: 1024, retryAttempts: 2 };
const INIT_TIMEOUT_MS = 60_000;

export interface Host {
  workspace: Workspace;
  node: string;
  env: Record<string, string>;
}

interface Message {
  payload?: string;
  failed?: boolean;
  /** The environment cannot be used again. */
  fatal?: boolean;
}

export function functionArn(name: string): string {
  return `arn:aws:lambda:${REGION}:${ACCOUNT_ID}:function:${name}`;
}

/** One process that serves one invocation at a time, and is frozen in between, as on Lambda. */
export class Environment {
  readonly definition: FunctionDefinition;
  readonly tmpFolder: string;
  readonly child: ChildProcess;
  isCold = true;
  isAlive = true;
  private requestId = '';
  /** How the process ended, once it has. */
  private ending: string | undefined;
  private deliver: (message: Message) => void = () => {};

  constructor(host: Host, definition: FunctionDefinition, log: (line: LogLine) => void) {
    this.definition = definition;
    const folder = host.workspace.makeFolder('lambda');
    const bootstrap = join(folder, 'bootstrap.cjs');
    this.tmpFolder = join(folder, 'tmp');
    mkdirSync(this.tmpFolder);
    writeFileSync(bootstrap, BOOTSTRAP);
    const heap = `--max-old-space-size=${Math.floor((definition.memoryMb ?? DEFAULTS.memoryMb) * 0.9)}`;
    const [program = host.node, ...args] = definition.command ?? [host.node, heap, bootstrap];
    this.child = host.workspace.spawn(program, args, {
      cwd: definition.codeFolder,
      env: { ...host.env, ...lambdaVariables(definition), TMPDIR: this.tmpFolder, ...definition.env },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    const onLines = (descriptor: number, onLine: (line: string) => void): unknown =>
      createInterface({ input: this.child.stdio[descriptor] as Readable })
        .on('line', onLine)
        .on('error', () => {}); // a broken pipe is followed by `exit`
    for (const output of [1, 2]) {
      onLines(output, (text) => log({ functionName: definition.name, requestId: this.requestId, text }));
    }
    onLines(3, (line) => this.deliver(JSON.parse(line)));
    const ended = (how: string): void => {
      this.isAlive = false;
      this.ending = `Runtime exited with error: ${how}`;
      this.deliver(this.fatal('Runtime.ExitError', this.ending));
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    };
    this.child
      .on('error', (error) => ended(`cannot start in ${definition.codeFolder}: ${error.message}`))
      .on('exit', (code, signal) =>
        ended(signal ? `signal: ${signal === 'SIGABRT' ? 'aborted' : 'killed'}` : `exit status ${code}`),
      );
  }

  async invoke(event: string, requestId: string, qualifier = ''): Promise<InvokeResult> {
    this.requestId = requestId;
    let message = this.isCold ? await this.next(INIT_TIMEOUT_MS) : {};
    this.isCold = false;
    if (!message.fatal) {
      const timeoutMs = (this.definition.timeoutSeconds ?? DEFAULTS.timeoutSeconds) * 1000;
      const call = {
        event,
        requestId,
        deadline: Date.now() + timeoutMs,
        arn: functionArn(this.definition.name) + qualifier,
      };
      signalGroup(this.child, 'SIGCONT');
      (this.child.stdio[3] as Duplex).write(`${JSON.stringify(call)}\n`);
      message = await this.next(timeoutMs);
    }
    if (message.fatal) await this.kill();
    else signalGroup(this.child, 'SIGSTOP');
    return { payload: message.payload ?? 'null', functionError: message.failed ? 'Unhandled' : undefined };
  }

  /** The process's peak resident memory. Known only on Linux, and while it lives. */
  get maxMemoryMb(): number | undefined {
    try {
      return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, 'utf8'))?.[1]) / 1024;
    } catch {
      return undefined;
    }
  }

  kill(): Promise<void> {
    this.isAlive = false;
    return killGroup(this.child);
  }

  private next(timeoutMs: number): Promise<Message> {
    // It may have ended between two messages, when nobody was listening.
    if (this.ending) return Promise.resolve(this.fatal('Runtime.ExitError', this.ending));
    return new Promise((resolve) => {
      const tooLate = `Task timed out after ${(timeoutMs / 1000).toFixed(2)} seconds`;
      const timer = setTimeout(() => resolve(this.fatal('Sandbox.Timedout', tooLate)), timeoutMs);
      this.deliver = (message) => {
        clearTimeout(timer);
        // Log lines written before the message are read first.
        setImmediate(resolve, message);
      };
    });
  }

  private fatal(errorType: string, what: string): Message {
    const errorMessage = `RequestId: ${this.requestId} Error: ${what}`;
    return { payload: JSON.stringify({ errorType, errorMessage }), failed: true, fatal: true };
  }
}

function lambdaVariables(definition: FunctionDefinition): Record<string, string> {
  const { name, handler = DEFAULTS.handler, memoryMb = DEFAULTS.memoryMb } = definition;
  const day = new Date().toISOString().slice(0, 10).replaceAll('-', '/');
  return {
    AWS_ACCESS_KEY_ID: definition.accessKeyId ?? `ASIA${name.toUpperCase().replace(/[^A-Z0-9]/g, '')}`,
    AWS_SESSION_TOKEN: randomBytes(48).toString('base64'),
    AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
    AWS_LAMBDA_FUNCTION_NAME: name,
    AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(memoryMb),
    AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
    AWS_LAMBDA_LOG_GROUP_NAME: `/aws/lambda/${name}`,
    AWS_LAMBDA_LOG_STREAM_NAME: `${day}/[$LATEST]${randomBytes(16).toString('hex')}`,
    LAMBDA_TASK_ROOT: resolve(definition.codeFolder),
    _HANDLER: handler,
    LANG: 'en_US.UTF-8',
    PATH: '/usr/local/bin:/usr/bin:/bin:/opt/bin',
    TZ: ':UTC',
  };
}
