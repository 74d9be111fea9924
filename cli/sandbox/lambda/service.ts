import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AwsOptions, FunctionDefinition, Invocation, InvokeResult, Lambda, LogLine } from '../types.ts';
import { DEFAULTS, Environment, functionArn, type Host } from './environment.ts';
import { LambdaRefusal } from './refusal.ts';

const SYNC_PAYLOAD_BYTES = 6_291_456;
const ASYNC_PAYLOAD_BYTES = 1_048_576;
// Lambda waits a second or more after a throttle, and a minute or more after an error.
const THROTTLE_RETRY_MS = 250;
const ERROR_RETRY_MS = 1000;

export class LambdaService implements Lambda {
  readonly invocations: Invocation[] = [];
  readonly logs: LogLine[] = [];
  private readonly host: Host;
  private readonly options: AwsOptions;
  private readonly definitions = new Map<string, FunctionDefinition>();
  private readonly sleepers = new Map<string, { wakeMs: number; activeAt?: number }>();
  private readonly busy = new Set<Environment>();
  private warm: Environment[] = [];
  /** The event of each invocation that is running or queued. */
  private readonly open = new Set<{ event: string }>();
  private readonly awaitingIdle: (() => void)[] = [];
  private isStopped = false;

  constructor(host: Host, options: AwsOptions) {
    this.host = host;
    this.options = options;
  }

  define(definition: FunctionDefinition): void {
    this.definitions.set(definition.name, { ...definition });
  }

  definitionOf(nameOrArn: string): FunctionDefinition {
    const name = nameOrArn.replace(/^.*:function:/, '').replace(/:.*/, '');
    const definition = this.definitions.get(name);
    if (!definition) throw new LambdaRefusal('ResourceNotFoundException', `Function not found: ${functionArn(name)}`);
    return definition;
  }

  arnOf(name: string): string {
    return functionArn(this.definitionOf(name).name);
  }

  stateOf(name: string): 'Active' | 'Inactive' | 'Pending' {
    const sleeper = this.sleepers.get(this.definitionOf(name).name);
    if (!sleeper) return 'Active';
    if (sleeper.activeAt === undefined) return 'Inactive';
    return Date.now() < sleeper.activeAt ? 'Pending' : 'Active';
  }

  deactivate(name: string, wakeMs = 1000): void {
    this.sleepers.set(this.definitionOf(name).name, { wakeMs });
  }

  async invoke(name: string, event: unknown): Promise<InvokeResult> {
    return this.run(name, payloadOf(event, SYNC_PAYLOAD_BYTES), randomUUID());
  }

  invokeAsync(name: string, event: unknown): void {
    this.definitionOf(name);
    const queued = { event: payloadOf(event, ASYNC_PAYLOAD_BYTES) };
    this.open.add(queued);
    void this.deliver(name, queued.event)
      .catch((error: Error) => this.log({ functionName: name, requestId: '', text: `Event lost: ${error.message}` }))
      .finally(() => this.close(queued));
  }

  kill(name: string): number {
    const victims = [...this.busy].filter(({ definition }) => definition.name === this.definitionOf(name).name);
    for (const victim of victims) void victim.kill();
    return victims.length;
  }

  async cool(): Promise<void> {
    await Promise.all(this.warm.splice(0).map((environment) => environment.kill()));
  }

  async idle(about = ['']): Promise<void> {
    const isAtWork = (): boolean => [...this.open].some(({ event }) => about.some((text) => event.includes(text)));
    while (isAtWork()) await new Promise<void>((resolve) => this.awaitingIdle.push(resolve));
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all([...this.busy, ...this.warm].map((environment) => environment.kill()));
  }

  private async run(name: string, event: string, requestId: string): Promise<InvokeResult> {
    const environment = this.acquire(this.definitionOf(name));
    const invocation: Invocation = {
      functionName: environment.definition.name,
      requestId,
      event,
      cold: environment.isCold,
      pid: environment.child.pid ?? 0,
      tmpFolder: environment.tmpFolder,
      startedAt: Date.now(),
    };
    this.invocations.push(invocation);
    this.open.add(invocation);
    this.busy.add(environment);
    const result = withinLimit(await environment.invoke(event, requestId, qualifierOf(name)));
    this.busy.delete(environment);
    this.warm = [environment, ...this.warm].filter(({ isAlive }) => isAlive);
    Object.assign(invocation, { result, endedAt: Date.now(), maxMemoryMb: environment.maxMemoryMb });
    this.close(invocation);
    return result;
  }

  private acquire(definition: FunctionDefinition): Environment {
    if (this.isStopped) throw new Error('The sandbox has stopped');
    const sleeper = this.sleepers.get(definition.name);
    if (sleeper && this.stateOf(definition.name) !== 'Active') {
      sleeper.activeAt ??= Date.now() + sleeper.wakeMs;
      const message = 'Resources for this function are being restored. Wait for it to become Active, then try again.';
      throw new LambdaRefusal('ResourceNotReadyException', message);
    }
    if (this.busy.size >= (this.options.concurrency ?? Number.POSITIVE_INFINITY)) {
      throw new LambdaRefusal('TooManyRequestsException', 'Rate Exceeded.');
    }
    const warm = this.warm.find((candidate) => candidate.definition === definition && candidate.isAlive);
    this.warm = this.warm.filter((candidate) => candidate !== warm);
    return warm ?? new Environment(this.host, definition, (line) => this.log(line));
  }

  private async deliver(name: string, event: string): Promise<void> {
    const { onFailure, retryAttempts = DEFAULTS.retryAttempts } = this.definitionOf(name);
    const requestId = randomUUID();
    let result = await this.runWhenAble(name, event, requestId);
    for (let retry = 0; result.functionError && retry < retryAttempts; retry++) {
      await sleep(ERROR_RETRY_MS);
      result = await this.runWhenAble(name, event, requestId);
    }
    if (!result.functionError || !onFailure) return;
    this.invokeAsync(onFailure, {
      version: '1.0',
      timestamp: new Date().toISOString(),
      requestContext: {
        requestId,
        functionArn: `${this.arnOf(name)}:$LATEST`,
        condition: 'RetriesExhausted',
        approximateInvokeCount: retryAttempts + 1,
      },
      requestPayload: JSON.parse(event),
      responseContext: { statusCode: 200, executedVersion: '$LATEST', functionError: result.functionError },
      responsePayload: JSON.parse(result.payload),
    });
  }

  private async runWhenAble(name: string, event: string, requestId: string): Promise<InvokeResult> {
    for (;;) {
      try {
        return await this.run(name, event, requestId);
      } catch (error) {
        if (!(error instanceof LambdaRefusal && error.isTemporary)) throw error;
        await sleep(THROTTLE_RETRY_MS * (1 + Math.random()));
      }
    }
  }

  private close(work: { event: string }): void {
    this.open.delete(work);
    for (const wake of this.awaitingIdle.splice(0)) wake();
  }

  private log(line: LogLine): void {
    this.logs.push(line);
    this.options.onLog?.(line);
  }
}

/** Such as `:plan`. Every alias leads to the function's one version. */
function qualifierOf(nameOrArn: string): string {
  return /:.*/.exec(nameOrArn.replace(/^.*:function:/, ''))?.[0] ?? '';
}

/** A Buffer is taken for JSON text as it came over the wire. */
function payloadOf(event: unknown, limit: number): string {
  const text = Buffer.isBuffer(event) ? event.toString() || '{}' : JSON.stringify(event);
  if (Buffer.byteLength(text) > limit) {
    throw new LambdaRefusal('RequestTooLargeException', `Request must be smaller than ${limit} bytes for this call`);
  }
  try {
    JSON.parse(text);
  } catch {
    throw new LambdaRefusal('InvalidRequestContentException', 'Could not parse request body into json');
  }
  return text;
}

function withinLimit(result: InvokeResult): InvokeResult {
  if (Buffer.byteLength(result.payload) <= SYNC_PAYLOAD_BYTES) return result;
  const errorMessage = `Response payload size exceeded maximum allowed payload size (${SYNC_PAYLOAD_BYTES} bytes).`;
  const payload = JSON.stringify({ errorType: 'Function.ResponseSizeTooLarge', errorMessage });
  return { payload, functionError: 'Unhandled' };
}
