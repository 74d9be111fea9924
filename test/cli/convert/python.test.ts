// What `--to python` writes, run by Python against stand-ins for its imports. The wheel's own test runs it against the real ones.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { toPython } from '../../../cli/convert/to-python.ts';
import { parseJson } from '../../../lambdas/contract/json.ts';
import { toolchainBin } from '../../../scripts/toolchain.mjs';

const RUNNER = `
import json, sys, types

class Construct:
    def __init__(self, scope, id, **props):
        self.id, self.node, self.props = id, self, props
        if props: made[id] = props
    def add_dependency(self, other):
        self.props["after"] = other.id

library = types.SimpleNamespace(Construct=Construct, KubeManifest=Construct, HelmRelease=Construct, IKubeProvider=object)
sys.modules.update(cfn_kube=library, constructs=library)
source, props = json.load(sys.stdin.buffer)
made = {}
exec(source)
App(None, "App", provider="it", **props)
print(json.dumps(made))
`;

function propsPassed(workload, props = {}) {
  const input = JSON.stringify([toPython({ name: 'App', releases: [], ...workload }), props]);
  const python = join(toolchainBin('checks'), 'python');
  return parseJson(execFileSync(python, ['-W', 'error', '-c', RUNNER], { input, encoding: 'utf8' }));
}

test('any data arrives as it was', async () => {
  const piece = fc.constantFrom(...'\n\r\t"\'\\{}#\0\x7f\x85\u2028é😀\ud800'.split(/(?:)/u), '"""', '\\N', '\\u');
  const text = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(''));
  const value = fc.oneof(text, fc.integer(), fc.constantFrom(null, true, false, 0.5, 1e-7, 9007199254740993n, [], {}));
  const objects = (await fc.sample(fc.tuple(text, value), { seed: 5, numRuns: 500 })).map(([key, item]) => ({
    [key]: item,
  }));
  expect(propsPassed({ manifests: [{ suffix: '', source: { objects } }] }).Manifest.manifest).toEqual(objects);
});

test('it asks for the URLs that it lacks, and keeps the order of manifests', () => {
  const release = { name: 'db', namespace: 'shop', chart: 'pg\nimport os', version: '1.0.0', values: { a: null } };
  const workload = {
    adopt: 'Required',
    manifests: [
      { suffix: '', source: { sha256: 'ab' } },
      { suffix: 'Autoscaled', source: { objects: [] }, ignoreFields: ['/spec/replicas'], wait: false },
    ],
    releases: ['Db', 'OldDb'].map((id) => ({ id, ...release })),
  };
  const common = { provider: 'it', adopt: 'Required' };
  const sent = { ...common, release_name: 'db', namespace: 'shop', version: '1.0.0', values: { a: null } };
  const urls = { url: 's3://a/b', db_chart_url: 'oci://a', old_db_chart_url: 'https://a/pg.tgz' };
  expect(propsPassed(workload, urls)).toEqual({
    Manifest: { ...common, url: 's3://a/b', sha256: 'ab' },
    ManifestAutoscaled: { ...common, manifest: [], ignore_fields: ['/spec/replicas'], wait: false, after: 'Manifest' },
    DbRelease: { ...sent, chart: release.chart, repo_url: 'oci://a' },
    OldDbRelease: { ...sent, chart: 'https://a/pg.tgz', repo_url: null },
  });
});
