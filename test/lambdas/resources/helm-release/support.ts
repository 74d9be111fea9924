import { afterAll } from '@jest/globals';
import { type HarnessOptions, startHarness, unique } from '../../../support/index.ts';
import { serveRepository } from '../../helm/support/charts.ts';

const closers = [];
afterAll(() => {
  for (const close of closers) close();
});

const named = (suffix, more = {}) => ({ name: `{{ .Release.Name }}-${suffix}`, ...more });

/** Holds all values as JSON. */
export const VALUES_MAP = `
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}-values", annotations: null, labels: null}
data:
  values: {{ toJson .Values | quote }}
  chart: {{ .Chart.Version | quote }}`;

export const SERVICE = { apiVersion: 'v1', kind: 'Service', metadata: named('web'), spec: { ports: [{ port: 80 }] } };

export const claim = (annotations = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: named('data', { annotations }),
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});

export const deployment = (image = 'web:1') => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: named('web'),
  spec: {
    selector: { matchLabels: { app: '{{ .Release.Name }}' } },
    template: { metadata: { labels: { app: '{{ .Release.Name }}' } }, spec: { containers: [{ name: 'web', image }] } },
  },
});

export const hook = (events, image = 'job:1', annotations = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: named(events.split(',')[0], { annotations: { 'helm.sh/hook': events, ...annotations } }),
  spec: { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image }] } } },
});

export const crd = (group, fields = ['size']) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `widgets.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: Object.fromEntries(fields.map((f) => [f, { type: 'string' }])),
          },
        },
      },
    ],
  },
});

export async function startHelmHarness(options?: HarnessOptions) {
  const h = await startHarness(options);
  const repository = await serveRepository();
  closers.push(repository.close);

  /** Publishes a chart of these templates and other files, and gives its URL. */
  const chart = (templates = [], files = {}, metadata = {}) => {
    const all = [VALUES_MAP, ...templates].map((template, index) => [`templates/${index}.yaml`, template]);
    return repository.publish({ ...Object.fromEntries(all), ...files }, { name: unique('chart'), ...metadata });
  };

  /** A release called `app` in a namespace of its own, and ways to look at it. */
  const release = async (ids?) => {
    const namespace = await h.namespace();
    const at = (plural, name, base = '/api/v1') => `${base}/namespaces/${namespace}/${plural}/${name}`;
    const records = async () => (await h.get(at('secrets', '?labelSelector=owner%3Dhelm'))).items;
    const resource = h.resource('Custom::HelmRelease', ids);
    return {
      namespace,
      at,
      place: { Name: 'app', Namespace: namespace },
      resource,
      plan: async (mode, properties?) =>
        JSON.parse((await h.lambda.invoke('gateway', resource.planCall(mode, properties))).payload),
      helm: (...args) => h.helm([...args, '--namespace', namespace]),
      values: async (name = 'app') => JSON.parse((await h.get(at('configmaps', `${name}-values`))).data.values),
      statuses: async () => (await records()).map(({ metadata }) => metadata.labels.status),
      /** All but what Kubernetes puts into every namespace. */
      async contents() {
        const kinds = 'secrets,configmaps,services,deployments,jobs,pvc';
        const names = await h.kubectl(['get', kinds, '--namespace', namespace, '--output', 'name']);
        return names.split('\n').filter((name) => name && !name.endsWith('kube-root-ca.crt'));
      },
    };
  };
  return { ...h, repository, chart, release };
}
