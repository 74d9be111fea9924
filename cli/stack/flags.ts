// The options of every command that reads a deployed stack.
import type { Option } from 'commander';
import { type Pairs, pairOption } from '../arguments.ts';
import type { AssemblyStack } from '../template/assembly.ts';
import { connect } from './account.ts';
import type { ClientConfig } from './clients.ts';
import { identitiesFor } from './lookup-role.ts';
import { remembered } from './remembered.ts';
import type { Cloud } from './types.ts';

export interface StackFlags {
  stack?: string;
  parameter?: Pairs;
  set?: Pairs;
  json?: boolean;
}

export function setOption(): Option {
  return pairOption(
    '--set <Name=Value>',
    'a Ref (Name), an attribute (Name.Attribute), an export or an output (Stack.Output) that is not known otherwise',
  );
}

export function requireStack({ stack }: StackFlags): string {
  if (!stack) throw new Error("required option '--stack <name>' not specified");
  return stack;
}

export function cloudFor({ set = {} }: StackFlags, config?: ClientConfig, others?: ClientConfig[]): Cloud {
  return connect(new Map(Object.entries(set)), config, others);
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
