// CloudFormation refuses a parameter that a nested template does not declare, and a template cannot make up parameter
// names. So a workload with parameters of its own needs a parent that is written for it.
import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import type { Template } from '../template/template.ts';

/** Other names that workloads use for what the parent passes. */
const ALIASES: Record<string, string> = {
  ServiceToken: 'KubeManifestLambdaArn',
  KubeGetLambdaArn: 'KubeManifestLambdaArn',
  ClusterName: 'KubeClusterName',
};
const PROVIDER_OUTPUTS = [
  'WorkerRoleArn',
  'WorkerRoleName',
  'WorkerSecurityGroupId',
  'HelpersServiceToken',
  'HelpersRoleName',
];
const FROM_SSM = /^AWS::SSM::Parameter::Value<.*>$/;

interface ParentBody {
  Parameters: Record<string, JsonObject>;
  Resources: { WorkloadStack: { Properties: { Parameters: Record<string, Json> } } };
  Outputs: Record<string, JsonObject>;
}

/** `quickstart` with what `workload` declares: passed from the provider if it has that, else asked for by the parent. */
export function parentOf(quickstart: Template, workload: Template, key: string): JsonObject {
  const parent = structuredClone(quickstart.body) as JsonObject & ParentBody;
  const nested = parent.Resources.WorkloadStack.Properties;
  const offered = new Map<string, Json>([
    ...Object.entries(nested.Parameters),
    ...PROVIDER_OUTPUTS.map((name): [string, Json] => [name, outputOf('ProviderStack', name)]),
    // The parent's own may be empty.
    ['QSS3BucketRegion', { 'Fn::If': ['HasBucketRegion', { Ref: 'QSS3BucketRegion' }, { Ref: 'AWS::Region' }] }],
  ]);

  const argumentFor = (name: string, declared: JsonObject): Json => {
    const isFromSsm = FROM_SSM.test(String(declared.Type));
    const known = !isFromSsm && (offered.get(name) ?? offered.get(ALIASES[name] ?? ''));
    if (known) return known;
    // A name that the parent uses for a setting of its own would give the workload the wrong value, or default.
    const isShared =
      quickstart.parameters.has(name) && quickstart.parameters.get(name)?.Default === undefined && !isFromSsm;
    let own = name;
    while (
      !isShared &&
      (quickstart.parameters.has(own) ||
        quickstart.resources.has(own) ||
        (own !== name && workload.parameters.has(own)))
    ) {
      own = `Workload${own}`;
    }
    // The workload looks the value up itself, so it gets the name.
    if (!isShared) parent.Parameters[own] = isFromSsm ? { ...declared, Type: 'String' } : declared;
    const isList = /^(List<|CommaDelimitedList)/.test(String(parent.Parameters[own]?.Type));
    return isList ? { 'Fn::Join': [',', { Ref: own }] } : { Ref: own };
  };

  nested.Parameters = Object.fromEntries(
    [...workload.parameters].map(([name, declared]) => [name, argumentFor(name, declared)]),
  );
  parent.Parameters.WorkloadTemplate = {
    Type: 'String',
    Default: key,
    Description: "The workload's template, under QSS3KeyPrefix.",
  };
  for (const [name, { Description, Condition }] of workload.outputs) {
    // One with a condition may be missing, and asking for it would fail the parent.
    if (!Condition && !quickstart.outputs.has(name))
      parent.Outputs[name] = { Description, Value: outputOf('WorkloadStack', name) };
  }
  return parent;
}

function outputOf(stack: string, name: string): Json {
  return { 'Fn::GetAtt': [stack, `Outputs.${name}`] };
}
