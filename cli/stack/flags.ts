// The options of every command that reads a deployed stack.
import type { Option } from 'commander';
import { type Pairs, pairOption } from '../arguments.ts';
import { connect } from './account.ts';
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

/** For each region, or for the usual one. */
export function cloudsFor({ set = {} }: StackFlags): (region?: string) => Cloud {
  const clouds = new Map<string, Cloud>();
  return (region) => remembered(clouds, region ?? '', () => connect(new Map(Object.entries(set)), { region }));
}
