import { S3Client } from '@aws-sdk/client-s3';
import type { Timed } from '../../lambdas/aws/sdk.ts';
import { Clock } from '../../lambdas/runtime/clock.ts';

/** A command has no deadline of its own; each call still has its timeout. */
export function commandScope(): Timed {
  const never = Number.POSITIVE_INFINITY;
  return { clock: new Clock({ startedAt: Date.now(), deadline: never, pauseAt: never, cutOffAt: never }) };
}

/** From `--region`, the environment or the profile. */
export function configuredRegion(): Promise<string> {
  return new S3Client({}).config.region().catch(() => {
    throw new Error('No AWS region is set. Pass --region, or set AWS_REGION');
  });
}
