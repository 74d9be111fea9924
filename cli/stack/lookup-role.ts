// Who reads a CDK app's stack. As for `cdk diff`, that is its lookup role, and else the caller if the account is the same.
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';
import type { AssemblyStack } from '../template/assembly.ts';
import { assume, type ClientConfig, callerOf } from './clients.ts';

/** The best first. All are in the stack's account, since another may have a stack of the same name. */
export async function identitiesFor({ name, account, region, lookupRole }: AssemblyStack): Promise<ClientConfig[]> {
  const own: ClientConfig = { region };
  if (!account && !lookupRole) return [own];
  const caller = await callerOf(own);
  const isHere = !account || account === caller.account;
  const elsewhere = `The app puts ${name} in the account ${account}, but this is ${caller.account}`;
  const remedy = 'Give a --profile of that account, and --stack to pick its stacks';
  if (!lookupRole) {
    if (isHere) return [own];
    throw new Failure(`${elsewhere}. ${remedy}`);
  }
  const values: Record<string, string> = {
    Partition: caller.partition,
    Region: caller.region,
    AccountId: account ?? caller.account,
  };
  const arn = lookupRole.arn.replace(/\$\{AWS::(\w+)\}/g, (whole, key) => values[key] ?? whole);
  try {
    const role = { region, credentials: await assume(own, arn, lookupRole.assumeRoleExternalId) };
    return isHere ? [role, own] : [role];
  } catch (error) {
    if (isHere) return [own];
    throw new Failure(`${elsewhere}, and ${arn} cannot be assumed: ${messageOf(error)}. ${remedy}`);
  }
}
