// Secrets on their way into a resource, and out of one.
import { CfnOutput, type CustomResource, Lazy, Stack } from 'aws-cdk-lib';
import { type Json, mapStrings } from '../../lambdas/contract/json.ts';
import { withAcceptedReferences } from '../../lambdas/contract/secret-reference.ts';
import { warn } from '../mistake.ts';
import { hasTokens } from './json-text.ts';

/**
 * CloudFormation refuses a template with an `ssm-secure` reference in a custom resource. It ignores our spelling of one,
 * which the worker resolves. A token is respelt once it has its value.
 */
export function withDeferredSecrets(properties: Record<string, unknown>): Record<string, unknown> {
  const respell = (value: unknown): Json => mapStrings(value as Json, withAcceptedReferences);
  const defer = (value: unknown): unknown =>
    hasTokens(value) ? Lazy.uncachedAny({ produce: (context) => respell(context.resolve(value)) }) : respell(value);
  return Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, defer(value)]));
}

/** For an attribute that is read from a Secret. NoEcho does not mask it in an output. */
export function warnIfInOutput(resource: CustomResource, attribute: string): void {
  const stack = Stack.of(resource);
  // Validations run last, when the CDK has added its own outputs for references from other stacks.
  const validate = (): string[] => {
    const reference = JSON.stringify(stack.resolve(resource.getAtt(attribute)));
    for (const output of stack.node.findAll()) {
      if (!(output instanceof CfnOutput) || output.stack !== stack) continue;
      if (!JSON.stringify(stack.resolve(output.value)).includes(reference)) continue;
      const problem = `${attribute} comes from a Secret, and the output ${output.node.path} shows it in plain text`;
      warn(resource, 'secretInOutput', `${problem}. Remove the output, and read the Secret in the stack that needs it`);
    }
    return [];
  };
  resource.node.addValidation({ validate });
}
