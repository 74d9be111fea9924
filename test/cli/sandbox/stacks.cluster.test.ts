import { fileURLToPath } from 'node:url';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { expect, test } from '@jest/globals';
import { eventually, startHarness } from '../../support/index.ts';

const codeFolder = fileURLToPath(new URL('fixtures/probe', import.meta.url));
const h = await startHarness({ functions: [{ name: 'probe', codeFolder }] });
const client = new CloudFormationClient(h.aws.clientConfig);
const describe = async (StackName) => (await client.send(new DescribeStacksCommand({ StackName }))).Stacks[0];

test('DescribeStacks tells one update from the next, gives the reason, and refuses an unknown stack', async () => {
  const stack = h.stack({ nested: true });
  expect(await describe(stack.id)).toMatchObject({ RootId: stack.rootId, CreationTime: expect.any(Date) });
  expect((await describe(stack.rootId)).LastUpdatedTime).toBeUndefined();
  stack.begin();
  const { LastUpdatedTime } = await describe(stack.rootId);
  stack.set('UPDATE_FAILED', 'A sibling failed');
  expect(await describe(stack.rootId)).toMatchObject({ LastUpdatedTime, StackStatusReason: 'A sibling failed' });
  stack.begin();
  expect((await describe(stack.rootId)).LastUpdatedTime > LastUpdatedTime).toBe(true);
  await expect(describe(h.stackId)).rejects.toMatchObject({ name: 'ValidationError' });
});

test("a commit waits for its own stack's invocations only, and the rest end with the harness", async () => {
  const [ours, other] = [h.stack(), h.stack()];
  h.lambda.invokeAsync('probe', { StackId: other.id, sleepMs: 600_000 });
  h.lambda.invokeAsync('probe', { StackId: ours.id, sleepMs: 300 });
  const running = () => h.lambda.invocations.filter(({ endedAt }) => !endedAt).map(({ event }) => JSON.parse(event));
  await ours.commit();
  expect(running()).toMatchObject([{ StackId: other.id }]);
  await h.aws.lambda.stop();
  await eventually(() => running().length === 0);
});
