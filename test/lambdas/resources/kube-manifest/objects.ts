// Small objects for the tests of this folder.
import { unique } from '../../../support/cloudformation.ts';

export const configMap = (name, data = { key: 'value' }, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});
export const namespace = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, ...metadata },
});

export const volumeClaim = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name, ...metadata },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});

export const deployment = (name, { image = 'web:1', replicas = 1, pod = {}, container = {} } = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: 'main', image, ...container }], ...pod },
    },
  },
});

export const job = (name, image = 'task:1', spec = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: {
    backoffLimit: 0,
    template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } },
    ...spec,
  },
});

/** A CRD in a group of its own, and a maker of its instances. */
export function widgets(properties = { size: { type: 'integer' }, code: { type: 'string' } }) {
  const group = `${unique('g')}.example.com`;
  const status = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties }, status } } };
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { plural: 'widgets', kind: 'Widget' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
  return {
    crd,
    crdPath: `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${group}`,
    widget: (name, metadata = {}, spec = {}) => ({
      apiVersion: `${group}/v1`,
      kind: 'Widget',
      metadata: { name, ...metadata },
      spec,
    }),
    widgetPath: (ns, name) => `/apis/${group}/v1/namespaces/${ns}/widgets/${name}`,
  };
}

export const corePath = (ns, plural, name) => `/api/v1/namespaces/${ns}/${plural}/${name}`;
