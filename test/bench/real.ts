// Public manifests, created, changed in one field and deleted by each side in turn.
import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { gunzipIfNeeded } from '../../lambdas/aws/download.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import type { KubeObject } from '../../lambdas/kube/object.ts';
import { objectsOfText } from '../../lambdas/kube/parsing/documents.ts';
import { succeeds } from '../support/answers.ts';
import type { Harness } from '../support/harness.ts';
import { beside, type Figure, KUBE_PROMETHEUS, median, ONLINE_BOUTIQUE } from './measure.ts';
import { installPeer, type Peer } from './peer.ts';

const ROUNDS = 3;
const OPERATIONS = { Create: 'create', Update: 'update of one field', Delete: 'delete' } as const;
/** The peer cannot install these with the rest: its client-side apply has no room for a large CRD. */
const SET_UP_FIRST = ['Namespace', 'CustomResourceDefinition'];

type Side = (operation: keyof typeof OPERATIONS, objects: KubeObject[]) => Promise<number>;

export async function real(h: Harness): Promise<Figure[]> {
  const peer = await installPeer(h);
  const figures = [];
  for (const [name, file] of Object.entries({
    'Online Boutique': ONLINE_BOUTIQUE,
    'kube-prometheus': KUBE_PROMETHEUS,
  })) {
    if (existsSync(file)) figures.push(...(await race(h, peer, name, file)));
    else console.error(`${name} is not measured, since ${file} is not there`);
  }
  return figures;
}

async function race(h: Harness, peer: Peer, name: string, file: string): Promise<Figure[]> {
  const text = gunzipIfNeeded(readFileSync(file), { what: file, maxBytes: LIMITS.manifestBytes }).toString();
  const all = objectsOfText(text, basename(file));
  const setup = all.filter(({ kind }) => SET_UP_FIRST.includes(kind));
  if (setup.length > 0) {
    await h.kubectl(['apply', '--server-side', '-f', '-'], listOf(setup));
    await h.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  }
  const objects = all.filter((object) => !setup.includes(object));
  const deployment = objects.find(({ kind }) => kind === 'Deployment') as KubeObject;
  const changed = objects.map((object) =>
    object === deployment ? { ...object, spec: { ...(object.spec as object), minReadySeconds: 1 } } : object,
  );
  const path = `/apis/apps/v1/namespaces/${deployment.metadata.namespace ?? 'default'}/deployments/${deployment.metadata.name}`;

  let served = '';
  const server = await listen(respondWith(() => ({ status: 200, body: served })));
  let resource = h.resource();
  const sides: Record<string, Side> = {
    async ours(operation, manifest) {
      served = listOf(manifest);
      const properties = { Url: `${server.url}/${operation}.json` };
      if (operation === 'Create') resource = h.resource();
      const verb = operation === 'Create' ? 'create' : 'update';
      return (await succeeds(operation === 'Delete' ? resource.delete() : resource[verb](properties))).ms;
    },
    peer: (operation, manifest) => peer('KubernetesResource', { Manifest: JSON.stringify(manifest) }, operation),
  };

  const samples: Record<string, number[]> = {};
  try {
    // Round 0 is not counted: it warms the functions.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [side, run] of Object.entries(sides)) {
        for (const operation of ['Create', 'Update', 'Delete'] as const) {
          const ms = await run(operation, operation === 'Create' ? objects : changed);
          const live = await h.get(path);
          const state = live ? (live.spec.minReadySeconds ? 'Update' : 'Create') : 'Delete';
          if (state !== operation) throw new Error(`The ${operation} of ${name} by ${side} did not reach ${path}`);
          if (round > 0) samples[side + operation] = [...(samples[side + operation] ?? []), ms];
        }
      }
    }
  } finally {
    await server.close();
  }
  return Object.entries(OPERATIONS).map(([operation, words]) =>
    beside(`${name}, ${words}`, median(samples[`ours${operation}`]), median(samples[`peer${operation}`])),
  );
}

function listOf(items: KubeObject[]): string {
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}
