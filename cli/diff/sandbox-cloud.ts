import type { Account } from '../runner/index.ts';
import { skippedProvider, skippedValue } from '../runner/providers/skipped.ts';
import type { Aws } from '../sandbox/types.ts';
import { connect } from './cloud.ts';
import type { Cloud } from './types.ts';

/** The sandbox as `diff` sees an account, through the same calls, with the runner's knowledge on top. */
export function sandboxCloud(aws: Aws, account: Account): Cloud {
  const { values = new Map(), parameterFallback, adapt } = account.options;
  const cloud = connect(values, aws.clientConfig);
  return {
    ...cloud,
    async stack(name) {
      return { ...(await cloud.stack(name)), parameters: new Map(account.stackOf(name).deployment?.parameters) };
    },
    plan: (_serviceToken, call) => cloud.plan(aws.lambda.arnOf('gateway'), call),
    emulator: {
      parameterFallback,
      adapt,
      noEchoValues: account.hidden,
      importValue: (name) => account.importValue(name),
      deployedProperties: (stackId, logicalId) => account.stackOf(stackId).resources.get(logicalId)?.properties,
      deployedValue(stackId, logicalId, attribute) {
        const resource = account.stackOf(stackId).resources.get(logicalId);
        if (resource && account.providerOf(resource) === skippedProvider)
          return skippedValue(resource, values, attribute);
        return attribute === undefined ? resource?.physicalId : resource?.attributes[attribute];
      },
      skippedValue: (definition, properties, attribute) =>
        account.providerOf({ definition, properties }) === skippedProvider
          ? skippedValue({ definition, properties }, values, attribute)
          : undefined,
    },
  };
}
