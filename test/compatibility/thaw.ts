// Loads a fixture, so that a test can go on with the current bundles from where the release stopped.
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { inventoryName, resourceIdOf } from '../../lambdas/state/names.ts';
import { eventually } from '../support/index.ts';
import { encoded, readFixture } from './fixture.ts';
import { Stack } from './stack.ts';
import { loadFiles, loadObjects, readFiles, readObjects } from './stored.ts';

/** Runs `work` on the loaded fixture, and then removes what is left, so that it can be loaded again. */
export async function withFixture(h, release, name, work) {
  const { requests, objects, files, handOver } = readFixture(release, name);
  await h.kube.request('POST', '/api/v1/namespaces', { metadata: { name } });
  await Promise.all([loadObjects(h, objects), loadFiles(h, files)]);
  const stack = new Stack(h, name, requests);
  // A tombstone names no stack, and has the name of the inventory.
  const tombstones = requests.map(({ event }) => `/events/${inventoryName(resourceIdOf(event))}`);
  const belongs = ([path, object]) =>
    path in objects ||
    [`/namespaces/${name}/`, ...tombstones].some((part) => path.includes(part)) ||
    JSON.stringify(object).includes(`:stack/${name}/`);
  const present = async () => Object.entries(await readObjects(h)).filter(belongs);
  const configMap = (map = 'settings', namespace = name) => h.get(`/api/v1/namespaces/${namespace}/configmaps/${map}`);

  await work({
    ...stack.resources,
    release,
    stack,
    configMap,
    value: async (...map) => (await configMap(...map))?.data.value,
    /** The scenario's objects as `Kind/name`, without tombstones. */
    objects: async () =>
      (await present()).flatMap(([, { kind, metadata }]) => (kind === 'Event' ? [] : `${kind}/${metadata.name}`)),
    /** The keys in the bucket `<name>.copies`, each with its claims. */
    async copies() {
      const stored = await readFiles(h, `${name}.copies`);
      return Object.fromEntries(stored.map(({ Key, Metadata }) => [Key, Metadata['cfn-kube-claims-v1']]));
    },
    follow: () => h.lambda.invokeAsync('gateway', JSON.parse(handOver.payload)),
    async resume() {
      const [{ event }] = requests;
      const answer = await deliver(h, handOver);
      stack.resources[event.LogicalResourceId].physicalId = answer.PhysicalResourceId;
      return answer;
    },
  });

  for (const [path] of await present()) {
    await h.kube.request('DELETE', path);
    await eventually(async () => !(await h.get(path)));
  }
}

/** Sends a hand-over to the function that wrote it, and gives the answer that CloudFormation gets. */
async function deliver(h, { payload, around }) {
  const answering = Promise.withResolvers();
  const bucket = await listen(
    respondWith((_request, body) => answering.resolve({ ...JSON.parse(body), raw: String(body) }) ?? { status: 200 }),
  );
  const text = payload.replace('<url>', bucket.url);
  const { event } = JSON.parse(text);
  const packed = around && { ...around, gzip: encoded({ base64: { gzip: text } }) };
  h.lambda.invokeAsync(event.ServiceToken, packed ?? JSON.parse(text));
  return answering.promise.finally(() => setImmediate(bucket.close));
}
