import { kubeconfigOf } from '../../kube/client/connection.ts';
import { type HelmCall, type HelmResult, runHelm } from '../command.ts';
import type { HelmOperation } from '../release/release.ts';

/** Runs Helm on the operation's release, with the operation's access to the cluster. */
export async function callHelm(
  { step, release }: HelmOperation,
  call: Omit<HelmCall, 'release' | 'kubeconfig'>,
): Promise<HelmResult> {
  // Without access, a chart can neither write nor look anything up.
  const kubeconfig = step.readOnly ? '' : await kubeconfigOf(release.client.connection);
  return runHelm(step, { ...call, release, kubeconfig });
}
