// The options of every command that reads a deployed stack.
import { Option } from 'commander';
import { type Pairs, pairOption } from '../arguments.ts';
import type { AssemblyStack } from '../template/assembly.ts';
import { connect } from './account.ts';
import type { ClientConfig } from './clients.ts';
import { throughAlias } from './gateway.ts';
import { identitiesFor } from './lookup-role.ts';
import { remembered } from './remembered.ts';
import type { Cloud } from './types.ts';

export interface StackFlags {
  stack?: string;
  parameter?: Pairs;
  set?: Pairs;
  json?: boolean;
  readOnly?: boolean;
}

export function setOption(): Option {
  return pairOption(
    '--set <Name=Value>',
    'a Ref (Name), an attribute (Name.Attribute), an export or an output (Stack.Output) that is not known otherwise',
  );
}

export function readOnlyOption(): Option {
  return new Option('--read-only', "ask through the provider's plan alias, which cannot write and reads no secret");
}

export function requireStack({ stack }: StackFlags): string {
  if (!stack) throw new Error("required option '--stack <name>' not specified");
  return stack;
}

export function cloudFor({ set = {}, readOnly }: StackFlags, config?: ClientConfig, others?: ClientConfig[]): Cloud {
  const cloud = connect(new Map(Object.entries(set)), config, others);
  return readOnly ? { ...cloud, ...throughAlias(cloud) } : cloud;
}

/** For a CDK app, whose stacks may be in several accounts and regions. */
export function cloudsFor(flags: StackFlags): (stack: AssemblyStack) => Promise<Cloud> {
  const clouds = new Map<string, Promise<Cloud>>();
  return (stack) =>
    remembered(clouds, JSON.stringify([stack.account, stack.region, stack.lookupRole]), async () => {
      const [reader, ...others] = await identitiesFor(stack);
      return cloudFor(flags, reader, others);
    });
}
