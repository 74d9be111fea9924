// Plays CloudFormation: `(await startRunner(aws)).stack('app').create(template, parameters)`.
import type { Aws } from '../sandbox/types.ts';
import { Account } from './account.ts';
import { serveReads } from './reads.ts';
import { startResponseBucket } from './responses.ts';
import type { RunnerOptions } from './types.ts';

export type { Stack } from './stack.ts';
export type { RunnerOptions, StackEvent, StackResult } from './types.ts';
export type { Account };

/** From now on the endpoint also answers the CloudFormation calls that read these stacks. */
export async function startRunner(aws: Aws, options: RunnerOptions = {}): Promise<Account> {
  const account = new Account(aws, await startResponseBucket(), options);
  aws.serve('cloudformation', serveReads(account, aws));
  return account;
}
