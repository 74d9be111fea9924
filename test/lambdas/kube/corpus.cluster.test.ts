// Real manifests, read in place from the folder beside the checkout. They bring cluster-wide objects, webhooks and an
// aggregated API, so they get a sandbox of their own.

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, expect, jest, test } from '@jest/globals';
import { startSandbox } from '../../../cli/sandbox/index.ts';
import { labelOf, refOf } from '../../../lambdas/kube/object.ts';
import { objectsOfText } from '../../../lambdas/kube/parsing/documents.ts';
import { convert, fixture, propertiesIn } from '../../cli/convert/run-convert.ts';
import { corpusFile, corpusTest } from '../../support/corpus.ts';
import { createHarness, eventually, succeeds } from '../../support/index.ts';

const SMALL = ['ingress-nginx-aws.yaml', 'online-boutique.yaml'].map(corpusFile);
const LARGE = corpusFile('kube-prometheus.yaml.gz');
const EVENT_BYTES = 900_000;

jest.setTimeout(300_000);

const sandbox = await startSandbox();
const h = await createHarness(sandbox);
afterAll(async () => {
  await h.stop();
  await sandbox.stop();
});

/** With no pods, a Job that would delete itself stays to be compared. */
async function refuseControllersPods() {
  const api = '/apis/admissionregistration.k8s.io/v1';
  const metadata = { name: 'no-pods' };
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }];
  const validations = [{ expression: '!has(object.metadata.ownerReferences)' }];
  await h.kube.call('POST', `${api}/validatingadmissionpolicies`, {
    metadata,
    spec: { matchConstraints: { resourceRules }, validations },
  });
  await h.kube.call('POST', `${api}/validatingadmissionpolicybindings`, {
    metadata,
    spec: { policyName: metadata.name, validationActions: ['Deny'] },
  });
  const owned = {
    metadata: { name: 'probe', ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'x', uid: 'x' }] },
    spec: { containers: [{ name: 'main', image: 'probe' }] },
  };
  await eventually(async () => {
    const { body } = await h.kube.request('POST', '/api/v1/namespaces/default/pods?dryRun=All', owned);
    return body.message?.includes(metadata.name);
  });
}
await refuseControllersPods();

const textOf = (file) => (file.endsWith('.gz') ? gunzipSync(readFileSync(file)) : readFileSync(file)).toString();

async function kubectlObjects(args, text) {
  const output = await h.kubectl([...args, '-f', '-', '-o', 'json'], text);
  return output ? JSON.parse(output).items : [];
}

/** Less our own metadata, the counters that its removal would raise, and what controllers write meanwhile. */
function comparable({
  status: _status,
  metadata: { resourceVersion: _version, generation: _generation, ...metadata },
  ...rest
}) {
  const theirs = (map = {}) => Object.entries(map).filter(([key]) => !key.includes('cfn-kube.io/'));
  return {
    ...rest,
    metadata: { ...metadata, labels: theirs(metadata.labels), annotations: theirs(metadata.annotations) },
  };
}

/**
 * kubectl applies the originals as our field manager, in a dry run. Whatever we had dropped, added or retyped would
 * change. Returns how many objects were compared.
 */
async function expectStoredAsKubectlWould(text) {
  const apply = ['apply', '--server-side', '--force-conflicts', '--field-manager=cfn-kube', '--dry-run=server'];
  const [stored, wanted] = await Promise.all([kubectlObjects(['get'], text), kubectlObjects(apply, text)]);
  expect(stored.map((object) => labelOf(refOf(object)))).toEqual(wanted.map((object) => labelOf(refOf(object))));
  for (const [index, object] of stored.entries()) expect(comparable(object)).toEqual(comparable(wanted[index]));
  return stored.length;
}

async function created(properties) {
  const resource = h.resource();
  await succeeds(resource.create({ ...properties, Wait: false }));
  return resource;
}

/** Namespaces and CRDs go first. Nulls are left out, since a template cannot hold them. */
function inEvents(objects) {
  const isFirst = ({ kind }) => Number(kind === 'Namespace' || kind === 'CustomResourceDefinition');
  const batches = [[]];
  for (const object of objects.toSorted((a, b) => isFirst(b) - isFirst(a))) {
    if (JSON.stringify([batches.at(-1), object]).length > EVENT_BYTES) batches.push([]);
    batches.at(-1).push(JSON.parse(JSON.stringify(object, (_key, value) => value ?? undefined)));
  }
  return batches;
}

async function expectConvertedAsKubectlWould(files) {
  await Promise.all(
    files.map(async (file) => {
      const resource = await created({ Manifest: propertiesIn(convert([file]).stdout).Manifest });
      expect(await expectStoredAsKubectlWould(textOf(file))).toBeGreaterThan(1);
      expect(await resource.delete()).toMatchObject({ Status: 'SUCCESS' });
    }),
  );
}

test('what convert writes stores the same objects as kubectl', () =>
  expectConvertedAsKubectlWould([fixture('awkward.yaml')]));

corpusTest('what convert makes of real manifests does too', () => expectConvertedAsKubectlWould(SMALL));

corpusTest('kube-prometheus installs whole from S3 within 256 MB, and deletes', async () => {
  const Url = 's3://manifests/kube-prometheus.yaml.gz';
  await sandbox.putObject(Url, readFileSync(LARGE));
  await h.lambda.cool();
  const earlier = h.lambda.invocations.length;
  const resource = await created({ Url });
  expect(await expectStoredAsKubectlWould(textOf(LARGE))).toBe(131);
  expect(await resource.delete()).toMatchObject({ Status: 'SUCCESS' });

  const kinds = 'namespaces,customresourcedefinitions,clusterroles,clusterrolebindings,apiservices,roles,rolebindings';
  expect(await h.kubectl(['get', kinds, '--all-namespaces', '-o', 'name'])).not.toMatch(
    /monitoring$(?<!system:monitoring)|prometheus|coreos/m,
  );
  const peak = Math.max(...h.lambda.invocations.slice(earlier).map(({ maxMemoryMb }) => maxMemoryMb));
  expect(peak).toBeLessThan(256);
});

// Last, since it leaves its objects to go with the sandbox.
corpusTest('all 185 objects, sent as stringified maps, are stored as kubectl stores the originals', async () => {
  const text = [...SMALL, LARGE].map(textOf).join('\n---\n');
  for (const Manifest of inEvents(objectsOfText(text, 'corpus'))) await created({ Manifest });
  expect(await expectStoredAsKubectlWould(text)).toBe(185);
});
