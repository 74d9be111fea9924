import { afterAll, expect, test } from '@jest/globals';
import { listen, respondWith } from '../../../cli/sandbox/http.ts';
import { invokeSelf } from '../../../lambdas/aws/lambda-invoker.ts';

const received = [];
const lambda = await listen(
  respondWith(({ headers }) => {
    received.push(headers);
    return { status: 202 };
  }),
);
afterAll(lambda.close);

test("a hand-over carries no trace header, by which Lambda's loop detection would count it", async () => {
  Object.assign(process.env, {
    AWS_ENDPOINT_URL: lambda.url,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'AKIATEST',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_LAMBDA_FUNCTION_NAME: 'gateway',
    _X_AMZN_TRACE_ID: 'Root=1-5759e988-bd862e3fe1be46a994272793;Lineage=1:43e12f0f:15',
  });
  await invokeSelf('{}', { getRemainingTimeInMillis: () => 60_000 });
  expect(received).toEqual([expect.objectContaining({ 'x-amz-invocation-type': 'Event' })]);
  expect(received[0]).not.toHaveProperty('x-amzn-trace-id');
});
