// The CloudFormation calls that `diff` and `drift` make, beyond those that the sandbox answers from its `stacks`.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { noSuchStack, queryRefusal, queryResult, stackAskedFor } from '../sandbox/aws/cloudformation.ts';
import type { Aws, AwsHandler } from '../sandbox/types.ts';
import type { Account } from './account.ts';

const READS = ['ListExports', 'DescribeStacks', 'GetTemplate', 'ListStackResources'];

export function serveReads(account: Account, { stacks }: Aws): AwsHandler {
  return (call) => {
    const { operation } = call;
    if (!READS.includes(operation)) return queryRefusal('InvalidAction', `The sandbox serves only ${READS.join(', ')}`);
    if (operation === 'ListExports') return queryResult(call, { Exports: exportsOf(account) });
    if (operation !== 'GetTemplate') return undefined;
    const [id] = stackAskedFor(stacks, call) ?? [];
    if (!id) return noSuchStack(call);
    return queryResult(call, { TemplateBody: account.find(id)?.shownDeployment?.template.text });
  };
}

/** With those that were only imported, whose values were made up. */
function exportsOf(account: Account): JsonObject[] {
  const names = account.stacks.flatMap(({ deployment }) =>
    deployment ? [...deployment.exports.keys(), ...deployment.imports] : [],
  );
  return [...new Set(names)].map((Name) => ({
    ExportingStackId: account.exporterOf(Name)?.id,
    Name,
    Value: account.importValue(Name),
  }));
}
