import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { LambdaService } from '../../../cli/sandbox/lambda/service.ts';
import { Workspace } from '../../../cli/sandbox/workspace.ts';

const workspace = new Workspace();
afterAll(() => workspace.close());
const blockFor = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

test('a function that is killed just as it has started is reported dead, and no timeout is left to run', async () => {
  const lambda = new LambdaService({ workspace, node: process.execPath, env: {} }, {});
  lambda.define({ name: 'probe', codeFolder: join(import.meta.dirname, 'fixtures/probe'), timeoutSeconds: 10 });
  const invoking = lambda.invoke('probe', {});
  // While this process is busy, the function says that it is ready, and dies. Both are then heard at once.
  blockFor(1500);
  lambda.kill('probe');
  blockFor(300);
  expect(JSON.parse((await invoking).payload).errorType).toBe('Runtime.ExitError');
});
