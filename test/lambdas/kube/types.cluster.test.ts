import { describe, expect, test } from '@jest/globals';
import { KindNotServed, restorePatchTypes, restoreTypes } from '../../../lambdas/kube/schema/restore-types.ts';
import { eventually, startHarness, stringified, succeeds, unique } from '../../support/index.ts';

const h = await startHarness();

/** The OpenAPI index is served as plain text. */
async function readJson(path) {
  const body = await h.get(path);
  return typeof body === 'string' ? JSON.parse(body) : body;
}

/** The real API, with a record of what was asked. */
function recordingApi(hides = () => false) {
  const paths = [];
  const getJson = async (path) => {
    paths.push(path);
    return hides(path) ? undefined : readJson(path);
  };
  return { paths, getJson };
}

async function expectRestored(objects, api = recordingApi()) {
  expect(await restoreTypes(stringified(objects), api)).toEqual(objects);
  return api.paths;
}

const object = (apiVersion, kind, rest) => ({ apiVersion, kind, metadata: { name: 'x' }, ...rest });
const DEPLOYMENT = object('apps/v1', 'Deployment', {
  metadata: { name: '1', labels: { version: '2', on: 'true' } },
  spec: {
    replicas: 2,
    strategy: { rollingUpdate: { maxSurge: '25%', maxUnavailable: 0 } },
    template: {
      spec: {
        hostNetwork: false,
        containers: [
          {
            args: ['8080', 'true'],
            env: [{ name: 'PORT', value: '8080' }],
            ports: [{ containerPort: 8080 }],
            resources: { limits: { cpu: '1', memory: '1e9' } },
          },
        ],
      },
    },
  },
});

function crdOf(group) {
  const spec = {
    type: 'object',
    properties: {
      size: { type: 'integer', default: 3, minimum: 0, exclusiveMinimum: true, enum: [3, 5] },
      ratio: { type: 'number', maximum: 1.5 },
      version: { type: 'string', default: '10', minLength: 1, enum: ['10', 'true'], description: '1' },
      port: { 'x-kubernetes-int-or-string': true, default: 80 },
      quota: { 'x-kubernetes-int-or-string': true, pattern: '^[0-9]+([KMGTPE]i)?$', default: '1' },
      tags: { type: 'object', additionalProperties: { type: 'string', maxLength: 9 }, default: { a: '1' } },
      flags: { type: 'array', items: { type: 'boolean', default: true }, maxItems: 4 },
      default: {
        type: 'object',
        properties: { minimum: { type: 'string', nullable: true } },
        default: { minimum: '0' },
      },
      free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    },
    anyOf: [{ properties: { version: { enum: ['10'] } } }, { not: { properties: { size: { enum: [5] } } } }],
  };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
}

const widgetOf = (group) =>
  object(`${group}/v1`, 'Widget', {
    spec: {
      size: 5,
      ratio: 0.5,
      version: '10',
      port: 8080,
      quota: '2',
      tags: { a: 'true' },
      flags: [false],
      free: { count: 7, on: true, zip: '007', tag: '1.10', env: [{ value: '1' }], podLabels: { a: 'true' } },
    },
  });

describe('restoring the types of a manifest in map form', () => {
  test('follows the schema of built-in kinds', async () => {
    const service = object('v1', 'Service', {
      metadata: { annotations: { 'service.beta.kubernetes.io/aws-load-balancer-internal': 'true' } },
      spec: {
        selector: { shard: '1' },
        ports: [
          { port: 1433, targetPort: 8080 },
          { port: 1, targetPort: 'http' },
        ],
      },
    });
    await expectRestored([DEPLOYMENT, service]);
  });

  test('reads a mode with a leading zero as octal, and leaves what fits no number for the server to name', async () => {
    const pod = object('v1', 'Pod', { spec: { priority: 'high', volumes: [{ secret: { defaultMode: '0644' } }] } });
    const [{ spec }] = await restoreTypes([pod], recordingApi());
    expect(spec).toEqual({ priority: 'high', volumes: [{ secret: { defaultMode: 420 } }] });
  });

  test('asks for no schema when none could matter', async () => {
    const owned = { labels: { a: '1' }, ownerReferences: [{ name: '1', controller: true }] };
    const objects = [
      object('v1', 'ConfigMap', { immutable: true, data: { port: '80', on: 'true' } }),
      object('v1', 'Secret', { stringData: { pin: '1234' } }),
      object('v1', 'ServiceAccount', { metadata: owned }),
    ];
    expect(await expectRestored(objects)).toEqual([]);
  });

  test('fetches a schema once across requests', async () => {
    await expectRestored([DEPLOYMENT]);
    expect(await expectRestored([DEPLOYMENT, DEPLOYMENT])).toEqual(['/openapi/v3']);
  });

  test('gets the current schema when it has changed since the index was read', async () => {
    const stale = { paths: { 'api/v1': { serverRelativeURL: '/openapi/v3/api/v1?hash=0123' } } };
    const api = await h.proxyApi(({ path }) => (path === '/openapi/v3' ? { status: 200, body: stale } : undefined));
    const Namespace = await h.namespace('stale');
    const Manifest = object('v1', 'Service', { spec: { ports: [{ port: 80 }] } });
    await succeeds(h.resource().create({ ...api.access, Namespace, Manifest }));
    expect(api.requests.find(({ path }) => path.endsWith('hash=0123')).status).toBe(301);
    expect((await h.get(`/api/v1/namespaces/${Namespace}/services/x`)).spec.ports[0].port).toBe(80);
  });

  test('restores a CRD, and an object of it in the same manifest, without the cluster', async () => {
    expect(await expectRestored([widgetOf('example.com'), crdOf('example.com')])).toEqual([]);
  });

  test("uses an installed CRD's published schema, or the CRD itself until that is there", async () => {
    const group = `${unique('types')}.example.com`;
    await expect(restoreTypes(stringified([widgetOf(group)]), recordingApi())).rejects.toThrow(KindNotServed);
    await h.kube.call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crdOf(group));
    await eventually(
      async () => (await readJson('/openapi/v3')).paths[`apis/${group}/v1`] && h.get(`/apis/${group}/v1`),
    );

    expect((await expectRestored([widgetOf(group)])).at(-1)).toContain(`/openapi/v3/apis/${group}/v1?hash=`);
    const unpublished = recordingApi((path) => path.startsWith('/openapi'));
    expect((await expectRestored([widgetOf(group)], unpublished)).at(-1)).toContain('/customresourcedefinitions/');
    await h.kubectl(['delete', 'crd', `widgets.${group}`, '--wait=false']);
  });

  test.each([
    ['a merge patch', { metadata: { annotations: { a: '1' } }, spec: { replicas: 3, paused: true } }],
    [
      'a strategic patch',
      {
        spec: {
          template: { spec: { containers: [{ '$setElementOrder/ports': [{ containerPort: 80 }], args: ['1'] }] } },
        },
      },
    ],
    [
      'a JSON patch',
      [
        { op: 'replace', path: '/spec/replicas', value: 3 },
        { op: 'add', path: '/metadata/labels/example.com~1shard', value: '3' },
        { op: 'add', path: '/spec/template/spec/containers/0/ports/-', value: { name: '1', containerPort: 80 } },
        { op: 'remove', path: '/spec/paused' },
      ],
    ],
  ])('restores %s', async (_name, patch) => {
    expect(await restorePatchTypes(DEPLOYMENT, stringified(patch), recordingApi())).toEqual(patch);
  });
});
