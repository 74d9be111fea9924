import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { afterWrite, first, succeeds } from '../support/index.ts';
import { awsError, expectTimelyFailure, HURRIED, isWorkerCall, scenario } from './scenario.ts';

const codeFolder = fileURLToPath(new URL('fixtures/broken-worker', import.meta.url));
const SECRET = 'hunter2-in-an-error';

test.concurrent.each([
  ['exit', {}, /worker function manifest crashed.*exit status 1/],
  ['throw', {}, /worker function manifest crashed/],
  ['reject unhandled', {}, /worker function manifest crashed/],
  ['fill memory', { memoryMb: 128 }, /worker function manifest crashed.*memory/],
  ['hang', { timeoutSeconds: 1 }, /worker function manifest crashed.*timed out/],
  ['hang', {}, /function manifest.*timed out/],
  ['babble', {}, /manifest is not a cfn-kube worker/],
  ['exit', { handler: 'absent.handler' }, /manifest.*ImportModuleError/],
])('a worker that can only %s (%j) yields one timely answer', async (FAULT, limits, reason) => {
  const { h, resource, declaring } = await scenario();
  h.redefine('manifest', { codeFolder, env: { FAULT, SECRET }, ...limits });
  // Only a worker that never ends needs the deadline to end it.
  const isEndless = FAULT === 'hang' && !limits.timeoutSeconds;
  const answer = await resource.create({ ...declaring('a'), ...HURRIED, TimeoutMinutes: isEndless ? 0.05 : 1 });
  expectTimelyFailure(answer, reason);
  expect(answer.raw + h.logs('gateway')).not.toContain(SECRET);
  expect(h.answers).toHaveLength(1);
});

test.concurrent('a worker that does not exist is named', async () => {
  const { resource, declaring } = await scenario({ env: { MANIFEST_FUNCTION: 'mistyped' } });
  expectTimelyFailure(await resource.create(declaring('a')), /mistyped.*not found/i);
  await succeeds(resource.delete());
});

test.concurrent('a worker that is killed after a write is run again', async () => {
  const { h, resource, declaring, stored } = await scenario();
  const api = await h.proxyApi(afterWrite(2, () => h.lambda.kill('manifest')));
  await succeeds(resource.create({ ...api.access, ...declaring('a', 'b', 'c') }));
  expect(h.lambda.invocations.filter(({ result }) => result?.functionError)).toHaveLength(1);
  expect(await stored()).toEqual(['a', 'b', 'c']);
});

test.concurrent('what a worker wrote before it died for good goes with the rollback', async () => {
  const { h, resource, declaring, stored } = await scenario();
  const api = await h.proxyApi(async ({ isWrite, path }) => {
    const isFatal = (isWrite && path.includes('/doomed')) || (await stored()).length > 0;
    return isFatal ? { loseReply: () => h.lambda.kill('manifest') } : undefined;
  });
  expect((await resource.create({ ...api.access, ...declaring('doomed') })).Reason).toMatch(/crashed/);
  expect(await stored()).toEqual(['doomed']);
  api.hook = undefined;
  await succeeds(resource.delete());
  expect(await stored()).toEqual([]);
});

test.concurrent('an Inactive worker is woken and waited for', async () => {
  const { h, resource, declaring, stored } = await scenario();
  h.lambda.deactivate('manifest', 2000);
  await succeeds(resource.create(declaring('a')));
  expect(await stored()).toEqual(['a']);
});

test.concurrent('a worker that never wakes is reported, and the rollback does not need it', async () => {
  const { h, resource, declaring } = await scenario();
  h.lambda.deactivate('manifest', 3_600_000);
  expectTimelyFailure(await resource.create({ ...declaring('a'), ...HURRIED }), /manifest.*Inactive/);
  await succeeds(resource.delete());
});

test.concurrent.each([
  ['a throttle', awsError(429, 'TooManyRequestsException')],
  ['an error of Lambda itself', awsError(500, 'ServiceException')],
  ['a reset', 'reset'],
  ['a lost reply', { loseReply: () => {} }],
])('a call to the worker that meets %s is made again', async (_name, fault) => {
  const { h, resource, declaring, stored } = await scenario();
  await h.proxyAws(first(3, fault, isWorkerCall));
  await succeeds(resource.create(declaring('a')));
  expect(await stored()).toEqual(['a']);
});

test.concurrent('a worker that is throttled to the end is reported with the remedy', async () => {
  const { resource, declaring } = await scenario({ concurrency: 1 });
  expectTimelyFailure(await resource.create({ ...declaring('a'), ...HURRIED }), /manifest.*concurrency limit/);
});
