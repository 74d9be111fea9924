// AWS's own emulator starts the bundle here, in place of the sandbox's Lambda.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { freePort, listen, respondWith } from '../../cli/sandbox/http.ts';
import { toolchainBin } from '../../scripts/toolchain.mjs';
import { eventually, newStackId, startHarness } from '../support/index.ts';

// Lambda's Runtime API. AWS's client for it needs a compiler to install.
const RUNTIME = `
const { handler } = await import(process.env.BUNDLE);
const api = 'http://' + process.env.AWS_LAMBDA_RUNTIME_API + '/2018-06-01/runtime/invocation/';
for (;;) {
  const next = await fetch(api + 'next');
  const header = (name) => next.headers.get('lambda-runtime-' + name);
  const result = await handler(await next.json(), {
    awsRequestId: header('aws-request-id'),
    invokedFunctionArn: header('invoked-function-arn'),
    functionName: process.env.AWS_LAMBDA_FUNCTION_NAME,
    logGroupName: process.env.AWS_LAMBDA_LOG_GROUP_NAME,
    logStreamName: process.env.AWS_LAMBDA_LOG_STREAM_NAME,
    getRemainingTimeInMillis: () => Number(header('deadline-ms')) - Date.now(),
  });
  await fetch(api + header('aws-request-id') + '/response', { method: 'POST', body: JSON.stringify(result ?? null) });
}`;

const freeAddress = async () => `127.0.0.1:${await freePort()}`;

test('under aws-lambda-rie, the gateway takes a request to a worker and answers CloudFormation', async () => {
  const h = await startHarness();
  const answers = [];
  const responses = await listen(
    respondWith((_, body) => {
      answers.push(JSON.parse(body.toString()));
      return { status: 200 };
    }),
  );
  const runtime = join(h.sandbox.makeFolder(), 'runtime.mjs');
  writeFileSync(runtime, RUNTIME);
  const [address, apiAddress] = [await freeAddress(), await freeAddress()];
  // Without the first flag it listens on every interface.
  const flags = ['--runtime-interface-emulator-address', address, '--runtime-api-address', apiAddress];
  const env = {
    ...h.aws.env,
    BUNDLE: resolve('dist/lambdas/gateway/index.mjs'),
    MANIFEST_FUNCTION: 'manifest',
    HELM_FUNCTION: 'helm',
  };
  const emulator = spawn(join(toolchainBin('checks'), 'aws-lambda-rie'), [...flags, process.execPath, runtime], {
    env,
    stdio: 'ignore',
  });
  const exited = once(emulator, 'exit');
  try {
    const event = {
      RequestType: 'Create',
      RequestId: 'request-1',
      ResponseURL: `${responses.url}/answer`,
      StackId: newStackId(),
      LogicalResourceId: 'Get',
      ResourceType: 'Custom::KubeGet',
      ResourceProperties: { ClusterName: 'sandbox', Name: 'ns/default', JsonPath: '{.status.phase}' },
    };
    const url = `http://${address}/2015-03-31/functions/function/invocations`;
    await eventually(() => fetch(url, { method: 'POST', body: JSON.stringify(event) }));
    expect(answers).toMatchObject([{ Status: 'SUCCESS', RequestId: 'request-1', Data: { Value: 'Active' } }]);
  } finally {
    emulator.kill();
    await Promise.all([exited, responses.close()]);
  }
});
