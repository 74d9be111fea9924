import { setFlagsFromString } from 'node:v8';
import { hasStatus } from '../../lambdas/kube/client/api-failure.ts';
import { KubeClient } from '../../lambdas/kube/client/client.ts';
import { Clock } from '../../lambdas/runtime/clock.ts';
import { Failure, messageOf, Unreachable } from '../../lambdas/runtime/errors.ts';
import { Redactor } from '../../lambdas/runtime/redactor.ts';
import { KubeContext } from '../kubeconfig/context.ts';
import { progress, warn } from '../terminal.ts';

/** The workers' client, with the user's own credentials. */
export async function connect(contextName: string | undefined): Promise<KubeClient> {
  // Without this, Node 20 rounds the cluster's integers above 2^53. Later versions have it on.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--harmony-json-parse-with-source');
  const context = await KubeContext.fromEnvironment(contextName);
  const connection = await context.connect();
  // With no time for retries, a refusal comes at once. Each call still has its own timeout.
  const clock = new Clock({ startedAt: Date.now(), deadline: 0, pauseAt: 0, cutOffAt: Number.POSITIVE_INFINITY });
  const log = { info: progress, warn, error: warn };
  const client = new KubeClient({ clock, log, redactor: new Redactor() }, connection);

  // The client's own remedies are for a function in a VPC.
  await client.call({ path: '/api' }).catch((error) => {
    const cluster = `${connection.server}, the cluster of the context ${context.name}`;
    if (hasStatus(error, 401, 403)) throw new Failure(`${cluster}, rejects your credentials. Log in again`);
    if (!(error instanceof Unreachable)) throw error;
    throw new Failure(`Cannot reach ${cluster}: ${messageOf(error.cause)}. Check that kubectl can, or pass --context`);
  });
  return client;
}
