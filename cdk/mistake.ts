import type { IConstruct } from 'constructs';

/** An error at synth time that says which construct is wrong. */
export function mistake(construct: IConstruct, message: string): Error {
  return new Error(`${construct.node.path}: ${message}`);
}
