import { stackName } from '../../lambdas/contract/request.ts';
import { parseTemplate } from '../template/read.ts';
import type { DeployedStack } from './types.ts';

/** A stack before its first deployment. */
export function emptyStack(id: string, status = ''): DeployedStack {
  // A template needs a resource to be read at all.
  const template = parseTemplate(
    'Resources: { None: { Type: AWS::CloudFormation::WaitConditionHandle } }',
    stackName(id),
  );
  return {
    id,
    status,
    template: { ...template, resources: new Map() },
    parameters: new Map(),
    physicalIds: new Map(),
    statuses: new Map(),
    outputs: new Map(),
    records: new Map(),
  };
}
