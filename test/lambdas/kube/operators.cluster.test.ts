import { afterAll, describe, expect, test } from '@jest/globals';
import { AdminApi } from '../../../cli/sandbox/kube-api.ts';
import { simulateOperators } from '../../../cli/sandbox/simulator/operators.ts';
import { eventually, startHarness, succeeds } from '../../support/index.ts';
import { defineWidgets, READY_COLUMN } from './support/crds.ts';

const h = await startHarness();
const printsReady = { additionalPrinterColumns: [READY_COLUMN] };
const [printing, silent] = await Promise.all([defineWidgets(h, {}, printsReady), defineWidgets(h)]);
const SHORT = { TimeoutMinutes: 0.2 };

async function create(Manifest, properties = {}) {
  return h
    .resource()
    .create({ Namespace: await h.namespace(), Manifest, Wait: true, TimeoutMinutes: 1, ...properties });
}

describe('a new custom object', () => {
  test.concurrent('is waited for when its CRD prints Ready, which is read once', async () => {
    const [api, Namespace] = [await h.proxyApi(), await h.namespace()];
    const objects = [printing.object('a'), printing.object('b'), { apiVersion: 'v1', kind: 'ConfigMap' }];
    const answer = create(objects, { Namespace, ...api.access });
    const looks = () => api.requests.filter(({ method, path }) => method === 'GET' && /widgets\/a/.test(path));
    await eventually(() => looks().length > 4);
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    for (const name of ['a', 'b']) await h.kube.call('PATCH', `${printing.path(Namespace, name)}/status`, { status });
    await succeeds(answer);
    expect(api.requests.filter(({ path }) => path.includes('customresourcedefinitions'))).toHaveLength(1);
  });

  test.concurrent('is ready at once when its CRD has a status subresource and nothing more', async () => {
    const api = await h.proxyApi();
    await succeeds(create(silent.object(), api.access));
    expect(api.requests.filter(({ method, path }) => method === 'GET' && /widgets\/x/.test(path))).toHaveLength(1);
  });

  test.concurrent('does not hang when its CRD only has room for a phase', async () => {
    const roomy = await defineWidgets(h, { status: { type: 'object', properties: { phase: { type: 'string' } } } });
    await succeeds(create(roomy.object()));
  });

  test.concurrent('is judged by itself when the role may not read CRDs', async () => {
    const Namespace = await h.namespace();
    await succeeds(create(printing.object(), { Namespace, ...(await h.scopedAccess(Namespace)) }));
  });
});

describe('what will never be ready', () => {
  test.concurrent('an Ingress with no address is told how not to be waited for', async () => {
    const ingress = (annotations) => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'Ingress',
      metadata: { name: 'web', annotations: { 'sandbox.cfn-kube.io/simulate': 'pending', ...annotations } },
      spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
    });
    await succeeds(create(ingress({ 'cfn-kube.io/wait': false })));
    const { Reason } = await create(ingress({}), SHORT);
    expect(Reason).toMatch(/web is not ready after .*no load balancer address.*cfn-kube.io\/wait: "false"/);
  });

  test.concurrent('an update that pauses a Deployment has nothing to wait for', async () => {
    const [Namespace, resource] = [await h.namespace(), h.resource()];
    const properties = (image, paused) => {
      const labels = { app: 'web' };
      const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image }] } };
      const spec = { paused, selector: { matchLabels: labels }, template };
      return {
        Namespace,
        Wait: true,
        TimeoutMinutes: 1,
        Manifest: { apiVersion: 'apps/v1', kind: 'Deployment', spec },
      };
    };
    await succeeds(resource.create(properties('web:1', false)));
    await succeeds(resource.update(properties('web:2', true)));
  });
});

describe('the simulated operator', () => {
  const kube = new AdminApi(h.sandbox.description);
  afterAll(() => kube.close());
  const text = { type: 'string' };
  const strict = {
    type: 'object',
    required: ['since', 'size'],
    properties: {
      since: { ...text, format: 'date-time' },
      size: { type: 'integer', minimum: 1 },
      phase: { ...text, enum: ['Pending', 'Failed', 'Active'] },
    },
  };
  const refusing = { ...strict, 'x-kubernetes-validations': [{ rule: 'self.size > 5' }] };
  const printsPhase = { additionalPrinterColumns: [{ name: 'Phase', type: 'string', jsonPath: '.status.phase' }] };

  test.concurrent.each([
    ['a condition', {}, printsReady, { status: { conditions: [{ type: 'Ready', status: 'True' }] } }],
    ['a phase that fits the schema', { status: strict }, printsPhase, { status: { phase: 'Active', size: 1 } }],
    [
      'an exemption, where the schema refuses its status',
      { status: refusing },
      printsPhase,
      { metadata: { annotations: { 'cfn-kube.io/wait': 'false' } } },
    ],
  ])('gives %s', async (_name, properties, version, stored) => {
    const [widgets, Namespace] = [await defineWidgets(h, properties, version), await h.namespace()];
    simulateOperators(kube, ({ metadata }) => metadata.name === widgets.name);
    await succeeds(create(widgets.object(), { Namespace }));
    expect(await h.get(widgets.path(Namespace))).toMatchObject(stored);
  });
});
