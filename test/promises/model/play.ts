// Plays histories against the real bundles and the real API server, and checks the promises after each deployment.
import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { history, nextTemplate } from './history.ts';
import { Stack } from './stack.ts';
import { manifests, releases } from './subjects.ts';

/** A lane has its own functions, so that killing a worker hits one history alone. */
export async function openLane(h) {
  return { h, api: await h.proxyApi(), subjects: { manifests: manifests(h), releases: await releases(h) } };
}

/** History `n` is the same in every run. Resolves to the number of events that were answered. */
export async function playHistory(lane, kind, n) {
  const [deployments] = await fc.sample(history, { seed: n, numRuns: 1, unbiased: true });
  const { h, api } = lane;
  const subject = lane.subjects[kind];
  const namespace = await h.namespace('model');
  await subject.makeForeign(namespace);
  const stack = new Stack(lane, subject, namespace);
  let counter = 0;
  const fresh = (prefix) => `${prefix}${++counter}`;
  const observer = observerOf(h, subject, namespace);
  try {
    await observer.check(stack.template, {});
    const opening = { change: 'create', resource: 0, ending: 'commit' };
    for (const deployment of [
      opening,
      ...deployments,
      { ...deployments[0], change: 'delete stack', ending: 'commit' },
    ]) {
      const next =
        deployment.change === 'delete stack' ? {} : nextTemplate(stack.template, deployment, fresh, subject.holdsMany);
      stack.trace.push(`${JSON.stringify(deployment)}\n  ${JSON.stringify(next)}`);
      await stack.deploy(next, deployment);
      await observer.check(stack.template, next);
    }
  } catch (error) {
    await h.lambda.idle();
    const writes = api.requests
      .filter(({ isWrite }) => isWrite)
      .slice(-25)
      .map(({ method, url, status }) => `${method} ${url.pathname} ${status}`);
    throw new Error(
      `${kind} history ${n} in ${namespace}: ${error.message}\n${stack.trace.join('\n')}\nLast writes:\n${writes.join('\n')}`,
      { cause: error },
    );
  } finally {
    api.requests.length = 0;
  }
  return stack.trace.filter((line) => line.startsWith('<')).length;
}

function observerOf(h, subject, namespace) {
  const list = async (plural) =>
    (await h.get(`/api/v1/namespaces/${namespace}/${plural}`)).items.map(({ metadata }) => metadata);
  /** What must still be there with the same UID: the foreign thing, volumes, and whatever stays declared. */
  const uids = new Map();
  /** Volumes that a rolled-back deployment made may be kept, or removed whole. */
  const tolerated = new Set();
  return {
    async check(template, attempted) {
      const declared = Object.assign({ foreign: 'theirs' }, ...Object.values(template));
      for (const name of Object.values(attempted).flatMap(Object.keys))
        if (name.startsWith('volume')) tolerated.add(name);
      // An update prunes what it drops, so its rollback can only make that anew.
      const attemptedNames = Object.values(attempted).flatMap(Object.keys);
      for (const [id, before] of Object.entries(template)) {
        if (!Object.keys(before).some((name) => attempted[id]?.[name])) continue;
        for (const name of Object.keys(before))
          if (!attemptedNames.includes(name) && !name.startsWith('volume')) uids.delete(name);
      }
      const [configMaps, volumes, secrets] = await Promise.all(
        ['configmaps', 'persistentvolumeclaims', 'secrets'].map(list),
      );
      const things = [...configMaps, ...volumes].filter(({ labels }) => labels?.value);

      const held = things.filter(({ name }) => name in declared || !tolerated.has(name));
      assert.deepEqual(Object.fromEntries(held.map(({ name, labels }) => [name, labels.value])), declared);
      for (const [name, uid] of uids) {
        if (!(name in declared) && !name.startsWith('volume')) uids.delete(name);
        else
          assert.equal(
            things.find((thing) => thing.name === name && !thing.deletionTimestamp)?.uid,
            uid,
            `${name} was deleted`,
          );
      }
      for (const { name, uid } of held) uids.set(name, uid);

      const inventories = configMaps.filter(({ labels }) => labels?.['cfn-kube.io/stack']);
      assert.equal(inventories.length, Object.keys(template).length, 'an inventory is missing or left over');
      const releaseNames = new Set(secrets.map(({ name, labels }) => labels?.name ?? name));
      assert.deepEqual(releaseNames, new Set(Object.keys(declared).flatMap(subject.bookkeepingOf)));
    },
  };
}
