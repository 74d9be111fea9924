// Freezes what a release stores: `npm run freeze -- <version> <its dist/lambdas> [scenario...]`.
import assert from 'node:assert/strict';
import { DEFAULT_CLUSTER_NAME, startSandbox } from '../../cli/sandbox/index.ts';
import { createHarness } from '../support/harness.ts';
import { decoded, writeFixture } from './fixture.ts';
import { SCENARIOS } from './scenarios.ts';
import { Stack } from './stack.ts';
import { readFiles, readObjects, serveKeylessKms } from './stored.ts';

const [release, bundles, ...named] = process.argv.slice(2);
assert.ok(bundles, 'Give a version, and the dist/lambdas folder of that release');

const sandbox = await startSandbox();
try {
  for (const name of named.length > 0 ? named : Object.keys(SCENARIOS)) {
    writeFixture(release, name, await record(name));
    console.log(`Recorded ${name}`);
  }
} finally {
  await sandbox.stop();
}

async function record(name) {
  // With the shortest timeout, a request that waits is soon handed over.
  const h = await createHarness(sandbox, { bundles, timeoutSeconds: 20 });
  serveKeylessKms(h);
  await h.kube.call('POST', '/api/v1/namespaces', { metadata: { name } });
  const before = await readObjects(h);
  const stack = new Stack(h, name);
  let handOver: unknown;

  /** Keeps the first hand-over that holds `text`, in place of delivering it. */
  const keepHandOver = (text) => {
    h.aws.serve('lambda', ({ headers, body }) => {
      if (headers['x-amz-invocation-type'] !== 'Event') return undefined;
      const { gzip } = JSON.parse(body);
      const plain = gzip ? decoded(gzip).base64.gzip : String(body);
      if (!plain.includes(text)) return undefined;
      const payload = plain.replace(/"ResponseURL":"[^"]+"/, '"ResponseURL":"<url>"');
      handOver = { payload, around: gzip && { ...JSON.parse(body), gzip: '<payload>' } };
      return { status: 202 };
    });
  };

  await SCENARIOS[name]({
    h,
    stack,
    /** Every function dies once the last of these paths has been written. */
    async killAfterWriting(paths, request) {
      let left = [paths].flat();
      const { url } = await h.proxyApi(({ isWrite, url }) => {
        if (!isWrite || !left.some((path) => url.pathname.endsWith(path))) return undefined;
        left = left.filter((path) => !url.pathname.endsWith(path));
        return left.length === 0 ? { loseReply: () => h.lambda.stop() } : undefined;
      });
      h.aws.clusterOverrides.set(DEFAULT_CLUSTER_NAME, { endpoint: url });
      await assert.rejects(request, /got no answer/);
    },
    keepHandOver,
    async stopAtHandOver(text, request) {
      keepHandOver(text);
      await assert.rejects(request, /got no answer/);
    },
  });

  const objects = Object.entries(await readObjects(h)).filter(([path]) => !before[path]);
  const files = await readFiles(h, `${name}.`);
  await h.stop();
  return { recordedAt: Date.now(), requests: stack.requests, handOver, objects: Object.fromEntries(objects), files };
}
