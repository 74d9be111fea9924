import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, expect, test } from '@jest/globals';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { MIB } from '../../lambdas/contract/limits.ts';
import { reasonOf, startHarness, succeeds, unique } from '../support/index.ts';

// A quarter of what the workers are deployed with.
const MEMORY_MB = 256;

const harness = await startHarness({ memoryMb: MEMORY_MB });
const { lambda, sandbox } = harness;
const [Namespace, api] = [await harness.namespace('limits'), await harness.proxyApi()];
const files = new Map();
const server = await listen(respondWith(({ url }) => ({ status: 200, body: files.get(url) })));
afterAll(() => server.close());
afterEach(() => files.clear());

function overHttp(body, name = unique('file')) {
  files.set(`/${name}`, body);
  return `${server.url}/${name}`;
}

async function inS3(body) {
  const url = `s3://limits/${unique('file')}`;
  await sandbox.putObject(url, body);
  return url;
}

/** A file of 1 MB that unpacks to 1 GiB. */
const gzipBomb = () => Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(MIB, '#'))));
const tooLarge = () => Buffer.alloc(32 * MIB + 1, '#');
const configMaps = (count) =>
  Array.from({ length: count }, (_, at) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `c${at}` } }));
const nested = (levels) => (levels === 0 ? 'x' : { a: nested(levels - 1) });
const aliasBomb = Array.from(
  { length: 12 },
  (_, at) => `a${at}: &a${at} [${Array(10).fill(at ? `*a${at - 1}` : 'x')}]`,
).join('\n');
const withChart = { Chart: 'small', RepoUrl: server.url };

const [SIZE, OBJECTS, NESTING, KUBECONFIG] = [
  /limit of 32 MiB/,
  /limit of 5,?000 objects/,
  /limit of 200/,
  /limit of 1 MiB/,
];
const CASES = [
  ['KubeManifest', 'a manifest over 32 MiB', () => ({ Url: overHttp(tooLarge()) }), SIZE],
  ['KubeManifest', 'a manifest over 32 MiB in S3', async () => ({ Url: await inS3(tooLarge()) }), SIZE],
  ['KubeManifest', 'a manifest that unpacks to 1 GiB', async () => ({ Url: await inS3(gzipBomb()) }), SIZE],
  ['KubeManifest', 'aliases that expand past the limit', () => ({ Manifest: aliasBomb }), SIZE],
  ['KubeManifest', '5,001 maps', () => ({ Manifest: configMaps(5001) }), OBJECTS],
  [
    'KubeManifest',
    '5,001 items of a List',
    () => ({ Manifest: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: configMaps(5001) }) }),
    OBJECTS,
  ],
  [
    'KubeManifest',
    'a million documents',
    () => ({ Url: overHttp(gzipSync('---\nkind: ConfigMap\n'.repeat(1_000_000))) }),
    OBJECTS,
  ],
  ['KubeManifest', 'a map of 300 levels', () => ({ Manifest: nested(300) }), NESTING],
  ['KubeManifest', 'JSON of a million levels', () => ({ Url: overHttp('{"a":'.repeat(1_000_000)) }), NESTING],
  ['KubeManifest', 'YAML of a million levels', () => ({ Url: overHttp('- '.repeat(1_000_000)) }), NESTING],
  [
    'KubeManifest',
    'a kubeconfig over 1 MiB',
    async () => ({ Manifest: configMaps(1), KubeConfigPath: await inS3(Buffer.alloc(2 * MIB)) }),
    KUBECONFIG,
  ],
  ['KubePatch', 'a patch of 300 levels', () => ({ Name: 'cm/x', Patch: JSON.stringify(nested(300)) }), NESTING],
  ['HelmRelease', 'a chart over 32 MiB', () => ({ Chart: overHttp(tooLarge(), 'chart.tgz') }), SIZE],
  ['HelmRelease', 'a chart that unpacks to 1 GiB', () => ({ Chart: overHttp(gzipBomb(), 'chart.tgz') }), SIZE],
  ['HelmRelease', 'values whose aliases expand past the limit', () => ({ ...withChart, ValueYaml: aliasBomb }), SIZE],
  [
    'HelmRelease',
    '200,001 values',
    () => ({ ...withChart, CustomValueYaml: overHttp(`a: [${'1,'.repeat(200_000)}1]`) }),
    /limit of 200000 values/,
  ],
  ['HelmRelease', 'values of 300 levels', () => ({ ...withChart, Values: nested(300) }), NESTING],
];

async function expectRefusal(type, properties, limit) {
  const resource = harness.resource(`Custom::${type}`);
  const earlier = lambda.invocations.length;
  api.requests.length = 0;
  const reason = await reasonOf(
    resource.create({ ...api.access, Namespace, StateNamespace: Namespace, ...(await properties()) }),
  );
  expect(reason).toMatch(limit);
  const steps = lambda.invocations.slice(earlier).filter(({ functionName }) => functionName !== 'gateway');
  expect(steps).toHaveLength(1);
  expect(steps[0].maxMemoryMb).toBeLessThan(MEMORY_MB);
  expect(api.requests.filter(({ isWrite }) => isWrite)).toEqual([]);
  await succeeds(resource.delete());
}

test.each(CASES)('%s refuses %s within its memory, and writes nothing', (type, _name, properties, limit) =>
  expectRefusal(type, properties, limit),
);

test('a List of ten million items is refused before it is parsed', async () => {
  // A peak is the whole process's, and the cases above leave 100 MB of garbage in it.
  await lambda.cool();
  const list = `{"apiVersion":"v1","kind":"List","items":[${'{},'.repeat(10_000_000)}{}]}`;
  await expectRefusal('KubeManifest', () => ({ Url: overHttp(gzipSync(list)) }), /limit of 1 million values/);
});
