// What a `*.cluster.test.ts` imports.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll } from '@jest/globals';
import { attachSandbox, type Sandbox } from '../../cli/sandbox/index.ts';
import { createHarness, type Harness, type HarnessOptions } from './harness.ts';

export { fails, reasonOf, succeeds } from './answers.ts';
export { type Answer, newStackId, nextSecond, type Resource, stringified, unique } from './cloudformation.ts';
export {
  afterWrite,
  type Fault,
  type FaultHook,
  first,
  holdOnce,
  type ProxiedRequest,
  startFaultProxy,
} from './fault-proxy.ts';
export type { PlayedStack } from './played-stack.ts';
export { createHarness, type Harness, type HarnessOptions };

let attached: Promise<Sandbox> | undefined;
const harnesses: Harness[] = [];

afterAll(async () => {
  await Promise.all(harnesses.map((harness) => harness.stop()));
  await (await attached)?.stop();
});

/** A harness on the shared sandbox, at the top of a file or inside a test. It stops when the file is done. */
export async function startHarness(options?: HarnessOptions): Promise<Harness> {
  const file = process.env.CFN_KUBE_SANDBOX;
  if (!file) throw new Error('There is no sandbox. Is this file named *.cluster.test.ts?');
  attached ??= attachSandbox(file);
  const harness = await createHarness(await attached, options);
  harnesses.push(harness);
  return harness;
}

/** Polls until the probe neither throws nor gives false or undefined. */
export async function eventually<T>(probe: () => T | Promise<T>, timeoutMs = 60_000): Promise<T> {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(100)) {
    try {
      const value = await probe();
      if (value === false || value === undefined) throw new Error(`Still ${value} after ${timeoutMs} ms: ${probe}`);
      return value;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
