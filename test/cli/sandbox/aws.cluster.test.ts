import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { GetFunctionConfigurationCommand, InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { GetObjectCommand, HeadObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { expect, test } from '@jest/globals';
import { eventually, startHarness, unique } from '../../support/index.ts';
import { processes } from './processes.ts';

const codeFolder = fileURLToPath(new URL('fixtures/probe', import.meta.url));
const h = await startHarness({
  concurrency: 2,
  functions: [
    { name: 'probe', codeFolder, timeoutSeconds: 30, retryAttempts: 1, onFailure: 'mourner' },
    { name: 'hasty', codeFolder, timeoutSeconds: 2 },
    { name: 'mourner', codeFolder },
  ],
});
const client = new LambdaClient({ ...h.aws.clientConfig, maxAttempts: 1 });

async function invoke(FunctionName, event, InvocationType) {
  const output = await client.send(new InvokeCommand({ FunctionName, InvocationType, Payload: JSON.stringify(event) }));
  return { error: output.FunctionError, ...JSON.parse(Buffer.from(output.Payload ?? '').toString() || '{}') };
}

test('an environment is reused, by name or ARN, and a concurrent call gets its own /tmp', async () => {
  const cold = await invoke('probe', {});
  expect(cold).toMatchObject({ error: undefined, name: 'probe' });
  expect(cold.left).toBeLessThanOrEqual(30_000);
  expect((await invoke(h.lambda.arnOf('probe'), {})).pid).toBe(cold.pid);
  const [one, two] = await Promise.all([h.lambda.invoke('probe', {}), h.lambda.invoke('probe', {})]);
  expect(JSON.parse(one.payload).tmp).not.toBe(JSON.parse(two.payload).tmp);
});

test.each([
  [{ throw: 'no' }, 'RangeError', /^no$/],
  [{ exit: 3 }, 'Runtime.ExitError', /exit status 3$/],
  [{ bytes: 7e6 }, 'Function.ResponseSizeTooLarge', /6291456/],
])('%j is a FunctionError', async (event, errorType, message) => {
  const errorMessage = expect.stringMatching(message);
  expect(await invoke('probe', event)).toMatchObject({ error: 'Unhandled', errorType, errorMessage });
});

test('the timeout ends a function, its children and its /tmp', async () => {
  expect(await invoke('hasty', { child: true, sleepMs: 60_000 })).toMatchObject({ errorType: 'Sandbox.Timedout' });
  const child = /child (\d+)/.exec(h.logs('hasty'))[1];
  await eventually(() => !processes().includes(`${child} sleep 600`));
  expect(existsSync(h.lambda.invocations.at(-1).tmpFolder)).toBe(false);
});

test('unknown functions, large events and calls past the concurrency limit are refused', async () => {
  await expect(invoke('nobody', {})).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
  await expect(invoke('probe', 'x'.repeat(2e6), 'Event')).rejects.toMatchObject({ name: 'RequestTooLargeException' });
  const running = [1, 2].map(() => h.lambda.invoke('probe', { sleepMs: 20_000 }));
  await expect(invoke('probe', {})).rejects.toMatchObject({ name: 'TooManyRequestsException' });
  expect(h.lambda.kill('probe')).toBe(2);
  for (const { payload } of await Promise.all(running)) expect(payload).toContain('signal: killed');
});

test('the call that an Inactive function refuses wakes it', async () => {
  const state = async () => (await client.send(new GetFunctionConfigurationCommand({ FunctionName: 'probe' }))).State;
  h.lambda.deactivate('probe', 200);
  expect(await state()).toBe('Inactive');
  await expect(invoke('probe', {})).rejects.toMatchObject({ name: 'ResourceNotReadyException' });
  await eventually(async () => (await state()) === 'Active');
  expect((await invoke('probe', {})).name).toBe('probe');
});

test('a failed event is retried, then goes to the on-failure destination', async () => {
  await invoke('probe', { throw: 'again' }, 'Event');
  await h.lambda.idle();
  const runs = h.lambda.invocations.slice(-3);
  expect(runs.map((run) => run.functionName)).toEqual(['probe', 'probe', 'mourner']);
  expect(JSON.parse(runs[2].event)).toMatchObject({
    requestPayload: { throw: 'again' },
    responsePayload: { errorMessage: 'again' },
  });
});

test('other calls reach moto, and an observer sees who made them', async () => {
  const Bucket = unique('bucket');
  await h.sandbox.putObject(`s3://${Bucket}/é 1/50%+?.tgz`, 'one=1');
  const seen = [];
  const stop = h.aws.observe(({ accessKeyId, service, operation }) =>
    seen.push(`${accessKeyId} ${service}:${operation}`),
  );
  const s3 = new S3Client(h.aws.clientConfig);
  const object = { Bucket, Key: 'a b/ü+' };
  await s3.send(new PutObjectCommand({ ...object, Body: 'two' }));
  expect((await s3.send(new HeadObjectCommand(object))).ContentLength).toBe(3);
  expect(await (await s3.send(new GetObjectCommand(object))).Body.transformToString()).toBe('two');
  stop();
  const stored = await s3.send(new GetObjectCommand({ Bucket, Key: 'é 1/50%+?.tgz' }));
  expect(await stored.Body.transformToString()).toBe('one=1');
  expect(seen).toEqual(['Put', 'Head', 'Get'].map((verb) => `AKIASANDBOXUSER s3:${verb}Object`));
});
