// What the stacks of one run share: providers, exports, SSM parameters and the values to mask.
import { Failure } from '../../lambdas/runtime/errors.ts';
import type { Aws } from '../sandbox/types.ts';
import { ParameterStore } from '../stack/parameter-store.ts';
import type { OutputReference } from '../template/evaluate.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { NO_ECHO } from '../template/parameters.ts';
import { isCustom, isKubernetesType, SSM_PARAMETER } from '../template/resource-types.ts';
import { customProvider } from './providers/custom.ts';
import { nestedProvider } from './providers/nested.ts';
import { placeholderFor } from './providers/placeholders.ts';
import { skippedProvider } from './providers/skipped.ts';
import { ssmParameterProvider } from './providers/ssm-parameter.ts';
import type { ResponseBucket } from './responses.ts';
import { type Nesting, Stack } from './stack.ts';
import type { AccountContext, DesiredResource, Provider, RunnerOptions } from './types.ts';

export class Account implements AccountContext {
  readonly options: RunnerOptions;
  readonly ssm: ParameterStore;
  readonly stacks: Stack[] = [];
  /** The NoEcho values seen so far. */
  readonly hidden = new Set<string>();
  readonly #aws: Aws;
  readonly #responses: ResponseBucket;

  constructor(aws: Aws, responses: ResponseBucket, options: RunnerOptions) {
    this.options = options;
    this.ssm = new ParameterStore(aws.clientConfig);
    this.#aws = aws;
    this.#responses = responses;
  }

  /** A new stack, still empty. */
  stack(name: string, nesting?: Nesting): Stack {
    const stack = new Stack(this, name, this.#aws.stacks, nesting);
    this.stacks.push(stack);
    return stack;
  }

  /** By id, or among those that exist by name. */
  find(nameOrId: string): Stack | undefined {
    return this.stacks.find(({ id, name, deployment }) => id === nameOrId || (name === nameOrId && deployment));
  }

  stackOf(id: string): Stack {
    const stack = this.find(id);
    if (!stack) throw new Failure(`Stack ${id} does not exist`);
    return stack;
  }

  providerOf({ definition: { type }, properties }: Pick<DesiredResource, 'definition' | 'properties'>): Provider {
    if (type === NESTED_STACK) return nestedProvider(this);
    if (type === SSM_PARAMETER) return ssmParameterProvider(this.ssm);
    if (!isCustom(type)) return skippedProvider;
    const { functionFor = () => (isKubernetesType(type) ? 'gateway' : undefined) } = this.options;
    const functionName = functionFor(type, String(properties.ServiceToken));
    return functionName ? customProvider(this.#aws.lambda, functionName, this.#responses) : skippedProvider;
  }

  idle(rootId: string): Promise<void> {
    const nested = [...this.#aws.stacks].flatMap(([id, stack]) => (stack.rootId === rootId ? [id] : []));
    return this.#aws.lambda.idle([rootId, ...nested]);
  }

  exporterOf(name: string): Stack | undefined {
    return this.stacks.find(({ deployment }) => deployment?.exports.has(name));
  }

  importerOf(name: string): Stack | undefined {
    return this.stacks.find(({ deployment }) => deployment?.imports.has(name));
  }

  importValue(name: string): string {
    return (
      this.exporterOf(name)?.deployment?.exports.get(name) ?? this.#fromOutside(name, `No stack here exports ${name}`)
    );
  }

  stackOutput({ stackName, outputName }: OutputReference): string {
    const outputs = this.find(stackName)?.deployment?.outputs;
    if (!outputs)
      return this.#fromOutside(`${stackName}.${outputName}`, `No stack here has the output ${stackName}.${outputName}`);
    const value = Object.hasOwn(outputs, outputName) ? outputs[outputName] : undefined;
    if (value === undefined) throw new Failure(`The stack ${stackName} has no output ${outputName}`);
    return value;
  }

  #fromOutside(name: string, absence: string): string {
    const value = this.options.values?.get(name);
    if (value === undefined) this.options.onWarning?.(`${absence}, so it is a placeholder`);
    return value ?? placeholderFor(name);
  }

  hide(value: string): void {
    if (value) this.hidden.add(value);
  }

  /** A short value is masked only where it stands alone, since it would also match parts of ordinary words. */
  mask(text: string): string {
    if (this.hidden.has(text)) return NO_ECHO;
    const long = [...this.hidden].filter((value) => value.length >= 4).sort((a, b) => b.length - a.length);
    return long.reduce(
      (masked, value) => masked.replaceAll(value, NO_ECHO).replaceAll(Buffer.from(value).toString('base64'), NO_ECHO),
      text,
    );
  }

  stop(): Promise<void> {
    return this.#responses.close();
  }
}
