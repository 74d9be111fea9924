// What becomes of a resource that leaves its stack.
import { isOldProviders } from '../lint/old-providers.ts';
import type { Deployed } from '../stack/deployed.ts';
import { NotOurGateway } from '../stack/failures.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { policyOf } from '../template/resource-settings.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import type { ResourceDefinition } from '../template/template.ts';
import { type Findings, NOT_OURS } from './findings.ts';
import { targetsOf } from './targets.ts';

export async function forecastRemoval(
  deployed: Deployed,
  definition: ResourceDefinition,
  findings: Findings,
): Promise<void> {
  const { logicalId, type } = definition;
  const isInCluster = isKubernetesType(type) || isOldProviders(type);
  if (policyOf(deployed.side.evaluator, definition, 'DeletionPolicy').startsWith('Retain')) {
    findings.note(definition, 'retain', 'it leaves the stack, and its DeletionPolicy keeps what it made');
    if (isInCluster) findings.handovers.retained.push(...targetsOf(type, await deployed.properties(logicalId)));
  } else if (type === NESTED_STACK) {
    const child = await deployed.child(logicalId);
    await Promise.all(child.definitions.map((inner) => forecastRemoval(child, inner, findings.inside(logicalId))));
  } else if (!isInCluster) findings.note(definition, 'delete', NOT_OURS);
  else {
    await findings.record(definition, 'delete', async (finding) => {
      const properties = await deployed.properties(logicalId);
      finding.deployedProperties = properties;
      if (isOldProviders(type, properties.ServiceToken)) return finding.doom(targetsOf(type, properties));
      try {
        finding.add(await deployed.plan('diff', 'Delete', definition, properties), properties);
      } catch (error) {
        // The Quick Start's first Lambdas served our types, under generated names.
        if (error instanceof NotOurGateway) finding.doom(targetsOf(type, properties));
        throw error;
      }
    });
  }
}
