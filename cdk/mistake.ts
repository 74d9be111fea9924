import { Annotations } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { closest, distance } from 'fastest-levenshtein';

/** An error at synth time that says which construct is wrong. */
export function mistake(construct: IConstruct, message: string): Error {
  return new Error(`${construct.node.path}: ${message}`);
}

/** `Annotations.of(construct).acknowledgeWarning('cfn-kube:<id>')` silences it. */
export function warn(construct: IConstruct, id: string, message: string): void {
  Annotations.of(construct).addWarningV2(`cfn-kube:${id}`, message);
}

/** The names of a type's props at run time. The compiler refuses one that lacks a name or has one too many. */
export type PropNames<Props> = Record<keyof Props, true>;

/** JavaScript has no compiler to catch a misspelt prop, which would then do nothing. */
export function warnOfUnknownProps<Props extends object>(
  construct: IConstruct,
  props: Props,
  names: PropNames<Props>,
): void {
  const known = Object.keys(names);
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined || known.includes(name)) continue;
    const nearest = closest(name, known);
    const advice = distance(name, nearest) <= 2 ? `Did you mean ${nearest}?` : `The props are ${known.join(', ')}`;
    warn(construct, 'unknownProp', `The prop "${name}" is unknown, and is ignored. ${advice}`);
  }
}
