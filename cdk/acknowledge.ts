import * as cdk from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** Tells cdk-nag, or the CDK's own checks, why a rule does not apply to what is in `scope`. */
export function acknowledge(scope: IConstruct, id: string, reason: string): void {
  try {
    cdk.Validations.of(scope).acknowledge({ id, reason });
  } catch {
    // Older releases of the CDK have no Validations, or refuse the colons in cdk-nag's ids. No template depends on it.
  }
}

/** For this one ARN. Acknowledging the rule as a whole would also hide the wildcards that users grant. */
export function acknowledgeWildcard(scope: IConstruct, arn: string, reason: string): void {
  acknowledge(scope, `AwsSolutions-IAM5[Resource::${nagSpelling(cdk.Stack.of(scope).resolve(arn))}]`, reason);
}

/** How cdk-nag writes an ARN. */
function nagSpelling(value: string | { Ref?: string; 'Fn::Sub'?: string; 'Fn::Join'?: [string, string[]] }): string {
  if (typeof value === 'string') return value.replaceAll('${', '<').replaceAll('}', '>');
  if (value['Fn::Join']) return value['Fn::Join'][1].map(nagSpelling).join('');
  return value['Fn::Sub'] ? nagSpelling(value['Fn::Sub']) : `<${value.Ref}>`;
}
