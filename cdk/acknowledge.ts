import * as cdk from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { addUnwrittenMetadata } from './cfn-resource.ts';
import { resourcesIn } from './dependencies.ts';

const NAG_ID = /^(AwsSolutions-\w+)(?:\[(.*)\])?$/;
const suppressions = new WeakMap<cdk.CfnResource, Map<string, object>>();

/** Tells cdk-nag, or the CDK's own checks, why a rule does not apply to what is in `scope`. */
export function acknowledge(scope: IConstruct, id: string, reason: string): void {
  try {
    cdk.Validations.of(scope).acknowledge({ id, reason });
  } catch {
    // Older releases of the CDK have no Validations, or refuse the colons in cdk-nag's ids. No template depends on it.
  }
  const [, rule, finding] = NAG_ID.exec(id) ?? [];
  if (!rule) return;
  const suppression = { id: rule, reason, ...(finding && { applies_to: [finding] }) };
  for (const resource of resourcesIn(scope)) suppressionsOf(resource).set(id, suppression);
}

/** cdk-nag 2 knows no acknowledgements. It asks each resource for its `cdk_nag` metadata. */
function suppressionsOf(resource: cdk.CfnResource): Map<string, object> {
  const known = suppressions.get(resource);
  if (known) return known;
  const ours = new Map<string, object>();
  suppressions.set(resource, ours);
  addUnwrittenMetadata(resource, 'cdk_nag', (own) => ({
    rules_to_suppress: [...((own as { rules_to_suppress?: object[] })?.rules_to_suppress ?? []), ...ours.values()],
  }));
  return ours;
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
