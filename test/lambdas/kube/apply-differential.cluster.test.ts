// Plain `kubectl apply` is the reference. APPLY_SEEDS=50 runs more sequences, and APPLY_FIRST_SEED others.
import { expect, jest, test } from '@jest/globals';
import * as fc from 'fast-check';
import { applyObject, contentOf, isApplied } from '../../../lambdas/kube/apply/apply-object.ts';
import { LAST_APPLIED } from '../../../lambdas/kube/apply/managed-fields.ts';
import { ApiFailure } from '../../../lambdas/kube/client/api-failure.ts';
import { KubeClient } from '../../../lambdas/kube/client/client.ts';
import { refOf } from '../../../lambdas/kube/object.ts';
import { Clock } from '../../../lambdas/runtime/clock.ts';
import { startHarness } from '../../support/index.ts';
import { defineWidgets } from './support/crds.ts';
import { VERSIONS, WIDGET_SPEC } from './support/edits.ts';

const SEEDS = Number(process.env.APPLY_SEEDS ?? 2);
const FIRST_SEED = Number(process.env.APPLY_FIRST_SEED ?? 1);
const EDITS = 5;
/** kubectl has the same merge keys built in, and would parse the whole schema again for each object. */
const APPLY = ['apply', '--openapi-patch=false'];
jest.setTimeout(120_000 + SEEDS * 10_000);

const h = await startHarness();
const { apiVersion: widgetVersion } = (await defineWidgets(h, { spec: WIDGET_SPEC })).object();
const API_VERSIONS = { ConfigMap: 'v1', Service: 'v1', Deployment: 'apps/v1', Widget: widgetVersion };
const { server, ca, adminToken } = h.sandbox.description;
const clock = new Clock({ startedAt: Date.now(), deadline: Infinity, pauseAt: Infinity, cutOffAt: Infinity });
const client = new KubeClient(
  { clock, log: { warn() {} } },
  { server, tls: { ca }, namespace: 'default', token: async () => adminToken },
);

const kubectl = (args, objects) =>
  h.kubectl([...args, '--validate=false', '-f', '-'], objects.map((object) => JSON.stringify(object)).join('\n'));

/** When one of these maps leaves a manifest, kubectl wipes other managers' entries too. We do not, on purpose. */
function keepSharedMaps(version) {
  version.metadata.labels ??= {};
  if (!version.spec) version.data ??= {};
  if (version.spec?.template) version.spec.template.metadata.annotations ??= {};
}

/** The mark shows whether kubectl took the edit. */
const marked = (edit) => (object) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, edit: String(edit) } },
});

/** Without what differs between any two objects. */
function comparable(object) {
  const { metadata, ...content } = JSON.parse(JSON.stringify(contentOf(object)));
  const {
    [LAST_APPLIED]: _kubectl,
    'deployment.kubernetes.io/revision': _controller,
    edit: _mark,
    ...annotations
  } = metadata.annotations ?? {};
  if (object.kind === 'Service') Object.assign(content.spec, { clusterIP: undefined, clusterIPs: undefined });
  return { ...content, metadata: { ...metadata, annotations, namespace: undefined } };
}

/** Gives what the dry run predicted. A controller's write makes it start over, as in a worker. */
async function apply(body, isAdopting) {
  for (;;) {
    const live = await client.get(refOf(body));
    const predicted = await applyObject(client, body, live, { dryRun: true, isAdopting });
    try {
      if (!live || isAdopting || !isApplied(predicted, live)) await applyObject(client, body, live, { isAdopting });
      return predicted;
    } catch (error) {
      if (!(error instanceof ApiFailure && error.status === 409)) throw error;
    }
  }
}

test.concurrent.each([
  ['made by us', undefined],
  ['made by kubectl apply', APPLY],
  ["made as the CDK's handler does", ['create', '--save-config']],
  ['made as Helm 3 does', ['create', '--field-manager=helm']],
  ['made as Helm 4 does', ['apply', '--server-side', '--field-manager=helm']],
])('edits to objects %s end as with kubectl, and as the dry run said', async (origin, make) => {
  const [theirs, ours] = [await h.namespace(), await h.namespace()];
  const seeds = Array.from({ length: SEEDS }, (_, index) => FIRST_SEED + index);
  const making = seeds.flatMap((seed) =>
    Object.entries(VERSIONS).map(async ([kind, versions]) => {
      const samples = await fc.sample(versions, {
        seed: seed * 100 + origin.length + kind.length * 1_000_003,
        numRuns: EDITS,
        unbiased: true,
      });
      // What an earlier manager made is first adopted as it is, for every other seed.
      if (make && seed % 2 === 0) samples[1] = samples[0];
      if (String(make).includes('helm')) samples.forEach(keepSharedMaps);
      const at = (edit, namespace) => {
        const { metadata, ...content } = JSON.parse(JSON.stringify(samples[edit]));
        return {
          apiVersion: API_VERSIONS[kind],
          kind,
          metadata: { ...metadata, name: `seed-${seed}`, namespace },
          ...content,
        };
      };
      return { label: `${kind}/seed-${seed}`, samples, at };
    }),
  );
  let sequences = await Promise.all(making);
  const all = (edit, namespace) => sequences.map(({ at }) => at(edit, namespace));
  const total = sequences.length;
  const withoutNulls = (objects) => JSON.parse(JSON.stringify(objects, (_key, value) => value ?? undefined));
  if (make) await kubectl(make, withoutNulls([...all(0, theirs), ...all(0, ours)]));

  const differences = [];
  for (let edit = make ? 1 : 0; edit < EDITS; edit++) {
    // kubectl stores a zero for a null in a list's new item, and takes it out on the next run.
    for (const _run of [1, 2]) await kubectl(APPLY, all(edit, theirs).map(marked(edit))).catch(() => undefined);
    for (const sequence of sequences) {
      const { label, samples, at } = sequence;
      const reference = await client.get(refOf(at(edit, theirs)));
      const drop = () => {
        sequences = sequences.filter((other) => other !== sequence);
      };
      // Where kubectl itself refuses an edit, there is nothing to compare from then on.
      if (reference?.metadata.annotations?.edit !== String(edit)) {
        drop();
        continue;
      }
      const wanted = comparable(reference);
      try {
        const predicted = await apply(at(edit, ours), make !== undefined && edit === 1);
        const stored = await client.get(refOf(at(edit, ours)));
        expect(comparable(stored)).toEqual(wanted);
        expect(comparable(predicted)).toEqual(wanted);
      } catch (error) {
        differences.push(`${label}, edit ${edit} of ${JSON.stringify(samples.slice(0, edit + 1))}: ${error.message}`);
        drop();
      }
    }
  }
  expect(differences.slice(0, 3).join('\n\n')).toBe('');
  expect(sequences.length).toBeGreaterThan(total / 2);
});
