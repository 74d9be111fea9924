import { kubeconfigOf } from '../../kube/client/connection.ts';
import { type HelmCall, type HelmResult, runHelm } from '../command.ts';
import { secretsBeside } from '../release/records.ts';
import type { Operation } from '../release/release.ts';

/** Among this many Secrets, Helm's searches can cost more than the rest of its run. */
const PROXIED_ABOVE = 200;

/** Runs Helm on the operation's release, with the operation's access to the cluster. */
export async function callHelm(
  { step, release }: Operation,
  call: Omit<HelmCall, 'release' | 'kubeconfig'>,
): Promise<HelmResult> {
  const run = (kubeconfig: string): Promise<HelmResult> => runHelm(step, { ...call, release, kubeconfig });
  const { client } = release;
  if ((await client.sizeOf(secretsBeside(release))) <= PROXIED_ABOVE) return run(await kubeconfigOf(client.connection));
  return (await import('../api-proxy.ts')).withApiProxy(release, run);
}
