import { gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { regionOfRegistry } from '../../../lambdas/aws/ecr.ts';
import { MIB } from '../../../lambdas/contract/limits.ts';
import { mentions, readArchive } from '../../../lambdas/helm/chart/archive.ts';
import { readKeyring } from '../../../lambdas/helm/chart/keyring.ts';
import { parseOciReference } from '../../../lambdas/helm/chart/oci.ts';
import { entriesOf } from '../../../lambdas/helm/chart/repository.ts';
import { fetchChart, sourceOf } from '../../../lambdas/helm/chart/source.ts';
import { crdsOf } from '../../../lambdas/helm/chart/subcharts.ts';
import { pickVersion } from '../../../lambdas/helm/chart/versions.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { packChart, scopeFor, serveRepository, tarOf } from './support/charts.ts';

const read = (bytes) => readArchive(bytes, 'the chart x');

describe('an archive', () => {
  test('is read with its packed and unpacked subcharts', () => {
    const { chart } = read(
      packChart({
        'values.yaml': 'a: 1',
        'charts/db-1.tgz': packChart({ 'templates/job.yaml': 'helm.sh/hook: post-install' }, { name: 'db' }),
        'charts/cache/Chart.yaml': 'name: cache',
        'charts/_ignored/x': '',
      }),
    );
    expect([chart.defaults, chart.subcharts.map(({ name }) => name)]).toEqual([{ a: 1 }, ['db', 'cache']]);
    expect([mentions(chart, /post-install/), mentions(chart, /pre-delete/)]).toEqual([true, false]);
  });

  test('that is not compressed is gzipped for Helm', () => {
    const tar = gunzipSync(packChart());
    expect(gunzipSync(read(tar).bytes)).toEqual(tar);
  });

  const filler = (mib) => ({ filler: Buffer.alloc(mib * MIB) });
  test.each([
    ['a web page', () => Buffer.from('<html>'), /not a \.tgz archive/],
    ['gzipped twice', () => gzipSync(packChart()), /not a \.tgz archive/],
    ['cut short', () => packChart().subarray(0, 60), /damaged/],
    ['without Chart.yaml', () => tarOf({ 'app/values.yaml': '' }), /no Chart\.yaml/],
    ['with a path that climbs out', () => packChart({ '../../etc/x': '' }), /outside its one top folder/],
    ['with broken values', () => packChart({ 'values.yaml': 'a: [' }), /values\.yaml of the chart x, document 1, line/],
    ['too large once unpacked', () => packChart(filler(33)), /limit of 32 MiB once unpacked/],
    [
      'too large with its subcharts',
      () => packChart({ 'charts/a.tgz': packChart(filler(17)), 'charts/b.tgz': packChart(filler(17)) }),
      /limit of 32 MiB/,
    ],
  ])('%s is refused', (_name, make, message) => expect(() => read(make())).toThrow(message));

  test('with any byte changed is read, or refused clearly', async () => {
    const tar = gunzipSync(packChart({ 'values.yaml': 'a: 1' }));
    await fc.assert(
      fc.property(fc.nat(tar.length - 1), fc.nat(255), (at, byte) => {
        try {
          return read(Buffer.from(tar).fill(byte, at, at + 1)).chart.name !== '';
        } catch (error) {
          return error instanceof Failure;
        }
      }),
      { seed: 4, numRuns: 500 },
    );
  });
});

test.each([
  [{}, ['own', 'tagged']],
  [{ db: { enabled: true } }, ['own', 'db', 'tagged']],
  [{ tags: { extras: false } }, ['own']],
])('with the values %j, crds/ holds %j', (values, names) => {
  const crd = (name) => ({ 'crds/x.yaml': { apiVersion: 'v1', kind: 'X', metadata: { name } } });
  const files = {
    ...crd('own'),
    'charts/db.tgz': packChart({ ...crd('db'), 'values.yaml': 'enabled: false' }, { name: 'db' }),
    'charts/tagged.tgz': packChart(crd('tagged'), { name: 'tagged' }),
  };
  const dependencies = [
    { name: 'db', condition: 'missing.flag, db.enabled' },
    { name: 'tagged', tags: ['extras'] },
  ];
  const { chart } = read(packChart(files, { dependencies }));
  expect(crdsOf(chart, values).map(({ metadata }) => metadata.name)).toEqual(names);
});

test('a keyring is read without the headers and the checksum of each block', () => {
  const block = (body) => `-----BEGIN PGP PUBLIC KEY BLOCK-----\r\n${body}\r\n-----END PGP PUBLIC KEY BLOCK-----\n`;
  const text = block('Version: GnuPG v2\r\n\r\nb25l\r\n=njUN') + block(' dHdv IQ== =nj+N ') + block('\nb25l\n=AAAA');
  expect(readKeyring(text).toString()).toBe('onetwo!one');
});

describe('versions', () => {
  const available = ['1.2.0', 'v1.10.0', '1.9.3', '2.0.0-rc.1', '0.9', 'latest', '1.3.0+build.5'];
  test.each([
    [undefined, 'v1.10.0'],
    ['1.10.0', 'v1.10.0'],
    ['~1.9', '1.9.3'],
    ['1.2', '1.2.0'],
    ['>=1.0, <1.9', '1.3.0+build.5'],
    ['^1, != 1.10.0', '1.9.3'],
    ['>=0.0.0-0', '2.0.0-rc.1'],
    ['<1 || >5', '0.9'],
    ['latest', 'latest'],
  ])('%s picks %s', (wanted, picked) => expect(pickVersion(available, wanted, 'app')).toBe(picked));

  test.each(['3.x', '--set=a=b'])('%s fails and lists the newest', (wanted) =>
    expect(() => pickVersion(available, wanted, 'app')).toThrow(/has no version .*2\.0\.0-rc\.1, v1\.10\.0/),
  );
});

describe('naming a chart', () => {
  test.each([
    [
      { Chart: 'stable/app', RepoUrl: 'https://r' },
      { kind: 'repository', repository: 'https://r', name: 'app' },
    ],
    [
      { Chart: 'stable/grafana', Version: '5' },
      { kind: 'repository', repository: 'https://charts.helm.sh/stable', name: 'grafana', version: '5' },
    ],
    [
      { Chart: 'app', RepoUrl: 'oci://r/a/b/' },
      { kind: 'registry', url: 'oci://r/a/b/app' },
    ],
    [
      { Chart: 'app', ChartBucket: 'b', ChartKey: 'k.tgz' },
      { kind: 'archive', url: 's3://b/k.tgz' },
    ],
  ])('%j', (properties, source) => expect(sourceOf(properties)).toEqual(source));

  test.each(['/etc/passwd', '../app', '--post-renderer=sh', 'file:///tmp/app.tgz', 'a/../b'])(
    '%s is no chart',
    (Chart) => expect(() => sourceOf({ Chart, RepoUrl: 'https://r' })).toThrow(/cannot be found/),
  );

  test.each(['oci://r', 'oci://r/../x', 'oci://u:p@r/x', 'oci://r/x?y', 'oci://r/x:../y', 'oci://r:99999/x'])(
    '%s is no OCI reference',
    (url) => expect(() => parseOciReference(url)).toThrow(/oci:\/\/host\/path/),
  );

  test.each([
    ['123456789012.dkr.ecr.eu-west-1.amazonaws.com', 'eu-west-1'],
    ['123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn', 'cn-north-1'],
    ['123456789012.dkr-ecr-fips.us-east-1.on.aws', 'us-east-1'],
    ['123456789012.dkr.ecr.eu-west-1.amazonaws.com.example.org', undefined],
  ])('%s is ECR in %s', (host, region) => expect(regionOfRegistry(host)).toBe(region));
});

describe('a repository', () => {
  const authorization = `Basic ${btoa('me:pass-word')}`;
  const RepoCredentials = { Username: 'me', Password: 'pass-word' };
  let repository: Awaited<ReturnType<typeof serveRepository>>;
  beforeEach(async () => {
    repository = await serveRepository({ authorization });
    for (const version of ['1.0.0', '1.1.0', '2.0.0']) repository.publish({}, { version });
  });
  afterEach(() => repository.close());
  const fetch = (more) => fetchChart(scopeFor(), { Chart: 'app', RepoUrl: repository.url, RepoCredentials, ...more });

  test('gives the highest version in the range', async () => {
    expect((await fetch({ Version: '^1' })).chart.metadata.version).toBe('1.1.0');
  });

  test('takes its password and query from RepoUrl too', async () => {
    await fetch({ RepoUrl: `${repository.url.replace('//', '//me:pass-word@')}?sig=1`, RepoCredentials: undefined });
    expect(repository.requests.map(({ url }) => url)).toEqual(['/index.yaml?sig=1', '/app-2.0.0.tgz?sig=1']);
  });

  test('does not pass the password to another host', async () => {
    const other = await serveRepository();
    repository.files.set('/index.yaml', `entries:\n  app:\n  - {version: 1.0.0, urls: ["${other.publish({})}"]}`);
    await fetch().finally(other.close);
    expect(other.requests).toEqual([{ url: '/app-1.0.0.tgz', authorization: undefined }]);
  });

  test("cannot point into the function's buckets", async () => {
    repository.files.set('/index.yaml', 'entries:\n  app:\n  - {version: 1.0.0, urls: ["s3://private/x.tgz"]}');
    await expect(fetch()).rejects.toThrow(/points into S3/);
  });

  test.each([
    [{ Chart: 'other' }, /has no chart "other"/],
    [{ Version: '9' }, /has no version 9/],
    [{ RepoCredentials: undefined }, /HTTP 401\. Check the credentials/],
  ])('%j fails clearly', (more, message) => expect(fetch(more)).rejects.toThrow(message));

  test('refuses an archive that differs from its digest', async () => {
    repository.files.set('/app-2.0.0.tgz', packChart({ extra: 'x' }, { version: '2.0.0' }));
    await expect(fetch()).rejects.toThrow(/app 2\.0\.0 does not match its digest in the index/);
  });

  test('takes a digest with its algorithm, in either case', async () => {
    const index = repository.files.get('/index.yaml').replace(/[\da-f]{64}/g, (hex) => `sha256:${hex.toUpperCase()}`);
    repository.files.set('/index.yaml', index);
    expect((await fetch()).chart.name).toBe('app');
  });

  test('refuses an archive over the limit', async () => {
    repository.files.set('/app-2.0.0.tgz', Buffer.alloc(33 * MIB));
    await expect(fetch()).rejects.toThrow(/larger than the limit of 32 MiB\. Leave files out/);
  });

  test("only the chart's own part of an index is parsed, unless it needs an anchor", () => {
    const app = '  app:\n  - version: 1.0.0\n    description: |\n      text\n\n  - version: 2.0.0\n';
    expect(entriesOf(`entries:\n  a: [broken\n${app}  b: [broken\n`, 'app', 'r')).toHaveLength(2);
    expect(entriesOf('entries:\n  a:\n  - &one {version: 1.0.0}\n  app:\n  - *one\n', 'app', 'r')).toHaveLength(1);
  });
});
