import { Release } from '../../helm/release/release.ts';
import { digest } from '../../runtime/digest.ts';
import { withCluster } from '../cluster-access.ts';
import { placeOf, type ReleaseStep } from './identity.ts';

export function wasDeployed(step: ReleaseStep): Promise<boolean> {
  const { request, properties } = step;
  return withCluster(step, properties, async (client) => {
    const release = new Release(client, placeOf(request, properties, client));
    await release.refresh();
    return release.ledger.deployments.some(({ inputs }) => inputs === digest(request.ResourceProperties));
  });
}
