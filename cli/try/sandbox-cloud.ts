import type { Account } from '../runner/index.ts';
import { skippedProvider, skippedValue } from '../runner/providers/skipped.ts';
import type { Resource } from '../runner/types.ts';
import type { Aws } from '../sandbox/types.ts';
import { connect } from '../stack/account.ts';
import type { Cloud, ResourceRecord } from '../stack/types.ts';
import { madeUpZones } from '../template/evaluate.ts';

/** The sandbox, read as an account is. Here we are CloudFormation, and so also know what it would not tell. */
export function sandboxCloud(aws: Aws, account: Account): Cloud {
  const { values = new Map(), parameterFallback, adapt } = account.options;
  const cloud = connect(values, aws.clientConfig);
  const recordOf = (resource: Resource): ResourceRecord => ({
    properties: resource.properties,
    value(attribute) {
      if (account.providerOf(resource) === skippedProvider) return skippedValue(resource, values, attribute);
      return attribute === undefined ? resource.physicalId : resource.attributes[attribute];
    },
  });
  return {
    ...cloud,
    async stack(name) {
      const stack = await cloud.stack(name);
      const { deployment, resources } = account.stackOf(name);
      const records = new Map([...resources].map(([logicalId, resource]) => [logicalId, recordOf(resource)]));
      return { ...stack, parameters: new Map(deployment?.parameters), records };
    },
    importValue: async (name) => account.importValue(name),
    stackOutput: async (reference) =>
      (await cloud.stackOutput(reference)) ?? account.importValue(`${reference.stackName}.${reference.outputName}`),
    plan: (_serviceToken, call) => cloud.plan(aws.lambda.arnOf('gateway'), call),
    deployer: {
      keepsParameters: false,
      impliedParameter: (template, name) => parameterFallback?.(template, name),
      zones: madeUpZones,
      sent: async (definition, properties) => adapt?.(definition, properties) ?? properties,
      foretell: (definition, properties, attribute) =>
        account.providerOf({ definition, properties }) === skippedProvider
          ? skippedValue({ definition, properties }, values, attribute)
          : cloud.deployer.foretell(definition, properties, attribute),
    },
  };
}
