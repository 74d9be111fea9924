// Plays histories against the real bundles and the real API server, and checks the promises after each deployment.
import * as fc from 'fast-check';
import { neighbours } from './neighbours/index.ts';
import { serveChart } from './objects.ts';
import { manifests, releases } from './owners.ts';
import { patches } from './patches.ts';
import { Stack } from './stack.ts';

/**
 * Each kind has a generator, and starts a model of one history. A model gives the `next` template, each resource's
 * type and properties, and the `check` that follows a deployment.
 */
export const KINDS = { manifests, releases, patches, neighbours };

const ACCESS_DENIED = { status: 403, body: '<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>' };

/** A lane has its own functions, so that killing a worker hits one history alone. */
export async function openLane(h, { tracesWrites = false } = {}) {
  const api = await h.proxyApi();
  // The proxy costs as much as the API server behind it, so EKS names it only while a fault or the outsider needs it.
  const useProxy = (isNeeded) =>
    h.aws.clusterOverrides.set(api.access.ClusterName, isNeeded || tracesWrites ? { endpoint: api.url } : {});
  const lane = { h, api, useProxy, tracesWrites, chart: await serveChart(h), mayDescribeStacks: true };
  h.aws.serve('cloudformation', () => (lane.mayDescribeStacks ? undefined : ACCESS_DENIED));
  return lane;
}

/** History `n` is the same in every run. Resolves to the number of events that were answered. */
export async function playHistory(lane, kind, n) {
  const [deployments] = await fc.sample(KINDS[kind].history, { seed: n, numRuns: 1, unbiased: true });
  const { h, api } = lane;
  // Only what a rollback gives back to neighbours depends on that right.
  lane.mayDescribeStacks = kind === 'neighbours' || n % 2 === 1;
  const namespace = await h.namespace('model');
  const model = await KINDS[kind].start(lane, namespace);
  const stack = new Stack(lane, model, namespace);
  lane.describe = () => `${kind} history ${n} in ${namespace} is under way:\n${stack.trace.join('\n')}`;
  let counter = 0;
  const fresh = (prefix) => `${prefix}${++counter}`;
  try {
    await model.check({}, {}, true);
    for (const deployment of deployments) {
      const next = await model.next(stack.template, deployment, fresh);
      stack.trace.push(`${JSON.stringify(deployment)}\n  ${JSON.stringify(next)}`);
      const isCommitted = await stack.deploy(next, deployment);
      await model.check(stack.template, next, isCommitted);
    }
  } catch (error) {
    await h.lambda.idle();
    const writes = api.requests
      .filter(({ isWrite }) => isWrite)
      .slice(-40)
      .map(({ method, url, status }) => `${method} ${url.pathname} ${status}`);
    const details = [...stack.trace, ...(lane.tracesWrites ? ['Last writes:', ...writes] : [])];
    throw new Error(`${kind} history ${n} in ${namespace}: ${error.message}\n${details.join('\n')}`, { cause: error });
  } finally {
    lane.describe = undefined;
    // The harness searches these at every answer.
    for (const log of [api.requests, h.responses.requests, h.answers, h.lambda.invocations, h.lambda.logs])
      log.length = 0;
  }
  return stack.trace.filter((line) => line.startsWith('<')).length;
}
