// Plays histories against the real bundles and the real API server, and checks the promises after each deployment.
import * as fc from 'fast-check';
import { applications } from './applications/index.ts';
import { neighbours } from './neighbours/index.ts';
import { serveChart } from './objects.ts';
import { manifests, releases } from './owners.ts';
import { patches } from './patches.ts';
import { Stack } from './stack.ts';

/**
 * Each kind has a generator, and starts a model of one history. A model gives the `next` template, each resource's
 * type and properties, and the `check` that follows a deployment.
 */
export const KINDS = { manifests, releases, patches, neighbours, applications };

const ACCESS_DENIED = { status: 403, body: '<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>' };

/** A lane has its own functions, so that killing a worker hits one history alone. */
export async function openLane(h, { tracesWrites = false, plans = true } = {}) {
  const api = await h.proxyApi();
  // The proxy costs as much as the API server behind it, so EKS names it only while a fault or the outsider needs it.
  const useProxy = (isNeeded) =>
    h.aws.clusterOverrides.set(api.access.ClusterName, isNeeded || tracesWrites ? { endpoint: api.url } : {});
  const lane = { h, api, useProxy, tracesWrites, plans, chart: await serveChart(h), mayDescribeStacks: true };
  h.aws.serve('cloudformation', () => (lane.mayDescribeStacks ? undefined : ACCESS_DENIED));
  return lane;
}

/** History `n` is the same in every run. Resolves to the number of events that were answered. */
export async function playHistory(lane, kind, n) {
  const [deployments] = await fc.sample(KINDS[kind].history, { seed: n, numRuns: 1, unbiased: true });
  const { h, api } = lane;
  lane.mayDescribeStacks = KINDS[kind].needsStatus || n % 4 !== 0;
  const namespace = await h.namespace('model');
  const model = await KINDS[kind].start(lane, namespace);
  const stack = new Stack(lane, model, namespace);
  lane.describe = () => `${kind} history ${n} in ${namespace} is under way:\n${stack.trace.join('\n')}`;
  let counter = 0;
  const fresh = (prefix) => `${prefix}${++counter}`;
  try {
    await model.check({}, {}, { ended: 'committed', wasSettled: true, isSettled: true });
    for (const deployment of deployments) {
      const next = await nextOf(stack, model, deployment, fresh);
      stack.trace.push(`${JSON.stringify(deployment)}\n  ${JSON.stringify(next)}`);
      const outcome = await stack.deploy(next, deployment);
      stack.trace.push(`= ${outcome.ended} ${outcome.reported ?? ''}`);
      await model.check(stack.template, next, outcome);
    }
  } catch (error) {
    await stack.abandon();
    const writes = api.requests
      .filter(({ isWrite }) => isWrite)
      .slice(-40)
      .map(({ method, url, status }) => `${method} ${url.pathname} ${status}`);
    const warnings = h.lambda.logs.flatMap(({ text }) => /"message":"(Cannot undo[^"]*)/.exec(text)?.[1] ?? []);
    const details = [...stack.trace, ...warnings, ...(lane.tracesWrites ? ['Last writes:', ...writes] : [])];
    const [finding] = error.message.split('\n');
    throw new Error(`${kind} history ${n} in ${namespace}: ${finding}\n${details.join('\n')}`, { cause: error });
  } finally {
    lane.describe = undefined;
    model.stop?.();
    // The harness searches these at every answer.
    for (const log of [api.requests, h.responses.requests, h.answers, h.lambda.invocations, h.lambda.logs])
      log.length = 0;
  }
  return stack.trace.filter((line) => line.startsWith('<')).length;
}

/** After a failure with rollback off, the user retries or reverts, with a further change or without. */
function nextOf({ template, stoppedAt, isSettled }, model, deployment, fresh) {
  const { mends, change } = deployment;
  const mayGoOn = stoppedAt && !Object.values(stoppedAt).some(model.mustFail);
  const base = mayGoOn && ['nothing', 'the failed template'].includes(mends) ? stoppedAt : template;
  if (stoppedAt && change !== 'delete stack' && ['nothing', 'by a revert'].includes(mends)) return base;
  return model.next(base, { ...deployment, isSettled }, fresh);
}
