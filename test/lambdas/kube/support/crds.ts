import { eventually, type Harness, unique } from '../../../support/index.ts';

export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
export const READY_COLUMN = {
  name: 'Ready',
  type: 'string',
  jsonPath: '.status.conditions[?(@.type=="Ready")].status',
};

/** A CRD of the kind Widget, in a group of its own. */
export function widgetCrd(properties = {}, version = {}) {
  const group = `${unique('widgets')}.example.com`;
  const schema = {
    openAPIV3Schema: { type: 'object', properties: { spec: ANYTHING, status: ANYTHING, ...properties } },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} }, ...version }],
    },
  };
}

export async function defineWidgets(h: Harness, properties = {}, version = {}) {
  const crd = widgetCrd(properties, version);
  const apiVersion = `${crd.spec.group}/v1`;
  await h.kube.call('POST', CRDS, crd);
  await eventually(() => h.get(`/apis/${apiVersion}`));
  return {
    name: crd.metadata.name,
    object: (name = 'x', spec = {}, metadata = {}) => ({
      apiVersion,
      kind: 'Widget',
      metadata: { name, ...metadata },
      spec,
    }),
    path: (namespace, name = 'x') => `/apis/${apiVersion}/namespaces/${namespace}/widgets/${name}`,
  };
}
