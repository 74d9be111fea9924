// Data counts as just made only in a rollback that CloudFormation confirms, within an hour of the failure.
import { S3 } from '@aws-sdk/client-s3';
import { describe, expect, test } from '@jest/globals';
import { eventually, fails, succeeds, unique } from '../../support/index.ts';
import { DATABASE, FAILING_JOB, volumeClaim } from './objects.ts';
import { OWNERS, startStage } from './scene.ts';

const h = await startStage();
const CLAIMS = [volumeClaim('uploads'), volumeClaim('data-database-0')];
const HOUR_MS = 3600_000;

describe.each(OWNERS)('after the Create of a %s has failed', (type) => {
  test.concurrent.each([
    ['deletes', 'the rollback that follows', 'ROLLBACK_IN_PROGRESS', 0],
    ['deletes', "the clean-up of an update's rollback", 'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS', 0],
    ['keeps', 'a rollback that begins hours later', 'ROLLBACK_IN_PROGRESS', 3 * HOUR_MS],
    ['keeps', 'a deletion of the stack, with rollback off', 'DELETE_IN_PROGRESS', 0],
    ['keeps', 'a retry, with rollback off', 'UPDATE_IN_PROGRESS', 0],
    ['keeps', "that retry's clean-up", 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 0],
    ['keeps', 'a stack whose status is unknown', undefined, 0],
  ])('a Delete %s its volume claims in %s', async (fate, _when, status, agoMs) => {
    const { stack, resourceOf, live, uidOf } = await h.scene();
    const app = resourceOf(type);
    app.send = (event) =>
      h.send(event, { requestedAt: new Date(Date.now() - (event.RequestType === 'Create' ? agoMs : 0)) });
    const isInAnUpdate = status?.startsWith('UPDATE_ROLLBACK');
    if (isInAnUpdate) stack.begin();
    await fails(app.createWith([CLAIMS[0], DATABASE, FAILING_JOB]), 'broken');
    const uids = await Promise.all(CLAIMS.map((claim) => eventually(() => uidOf(claim))));

    if (status?.startsWith('UPDATE') && !isInAnUpdate) stack.begin();
    if (status) stack.set(status);
    else h.aws.stacks.delete(stack.id);
    await succeeds(app.delete());
    expect(await live(DATABASE)).toBeUndefined();
    expect(await Promise.all(CLAIMS.map(uidOf))).toEqual(fate === 'keeps' ? uids : [undefined, undefined]);
  });

  test.concurrent('a retry takes the volume claims back, and its own rollback keeps them', async () => {
    const { stack, resourceOf, uidOf } = await h.scene();
    const app = resourceOf(type);
    const create = () => fails(app.createWith([CLAIMS[0], DATABASE, FAILING_JOB]), 'broken');
    await create();
    const uids = await Promise.all(CLAIMS.map((claim) => eventually(() => uidOf(claim))));
    stack.set('CREATE_FAILED');

    stack.begin();
    await succeeds(app.delete());
    await create();
    await stack.undo(undefined, () => succeeds(app.delete()));
    expect(await Promise.all(CLAIMS.map(uidOf))).toEqual(uids);
  });
});

test.concurrent('DeleteBucketContents removes nothing when a retry deletes it', async () => {
  const [stack, Bucket] = [h.stack(), unique('uploads')];
  await h.sandbox.putObject(`s3://${Bucket}/data`, 'data');
  const cleaner = stack.resource('Custom::DeleteBucketContents');
  await succeeds(cleaner.create({ Bucket }));
  stack.begin();
  await succeeds(cleaner.delete());
  const s3 = new S3({ ...h.aws.clientConfig, forcePathStyle: true });
  expect((await s3.listObjectsV2({ Bucket })).KeyCount).toBe(1);
});
