import * as z from 'zod/mini';
import { timeoutProperties } from './common.ts';
import { defineContract, listOf, matching, optional, type PropertiesOf } from './fields.ts';

const functionName = matching(
  /^(arn:[\w-]+:lambda:[\w-]+:\d+:function:)?[\w.-]+(:[\w$-]+)?$/,
  "a function's name or ARN",
);

export const lambdaCleanup = defineContract({
  types: ['Custom::LambdaCleanup'],
  summary:
    'On Delete, waits for Lambda to release its network interfaces, and deletes the `available` ones. It never detaches one, ' +
    'and does not wait for those of a function that still exists. Make the functions depend on it, and it on their role and security group.',
  properties: {
    LambdaFunctionNames: optional(
      z.union([functionName, z.array(functionName)], 'must be a list of function names or ARNs'),
      'The functions whose interfaces to wait for.',
    ),
    SecurityGroupIds: optional(
      listOf(matching(/^sg-\w+$/, 'the id of a security group')),
      "Lambda's interfaces in any of these groups. With `LambdaFunctionNames`, an interface must match both.",
    ),
    Region: optional(matching(/^[a-z]+(-[a-z]+)+-\d+$/, 'a region, such as eu-west-1'), "Default: the stack's."),
    ...timeoutProperties,
  },
  rules: [
    ({ LambdaFunctionNames, SecurityGroupIds }) =>
      LambdaFunctionNames?.length || SecurityGroupIds?.length
        ? undefined
        : 'Set LambdaFunctionNames or SecurityGroupIds: an empty filter would match the interfaces of every function',
  ],
  ref: 'An id with no meaning.',
  attributes: {},
});

export type LambdaCleanupProperties = PropertiesOf<typeof lambdaCleanup>;
