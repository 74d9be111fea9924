// The object that stands for a thing, by its sort.
import { hash } from 'node:crypto';
import { jobFor, objectFor } from '../objects.ts';
import { sortOf } from './history.ts';

const SORTS = {
  x: ({ name, labels }) => objectFor(name, labels),
  frozen: ({ name, labels }) => ({ ...objectFor(name, labels), immutable: true }),
  job: ({ name, labels }) => jobFor(name, labels.value),

  service: (metadata) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false, ports: [{ port: 80 }] },
  }),

  secret: (metadata, { sources }) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata,
    stringData: { password: sources.storeSecret(metadata.name, metadata.labels.value) },
  }),

  set({ name, labels }) {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const containers = [{ name: 'main', image: `database:${labels.value}` }];
    return {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name, labels },
      spec: {
        selector: { matchLabels: { app: name } },
        template: { metadata: { labels: { app: name } }, spec: { containers } },
        volumeClaimTemplates: [{ metadata: { name: 'data', labels: { value: 'data' } }, spec }],
      },
    };
  },

  /** Each value is a storage version. A CRD must go on listing every one that it has had. */
  crd({ name, labels }, { namespace, versions }) {
    versions[name] = new Set(versions[name]).add(labels.value);
    const schema = { openAPIV3Schema: { type: 'object' } };
    const group = `${namespace}.example.com`;
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${name}.${group}`, labels: { ...labels, history: namespace } },
      spec: {
        group,
        scope: 'Namespaced',
        names: { plural: name, kind: `${name.toUpperCase()}Item` },
        versions: [...versions[name]].map((name) => ({ name, served: true, storage: name === labels.value, schema })),
      },
    };
  },

  /** A migration, whose work differs for each content of its release. */
  hook({ name, labels }, { things }) {
    const job = jobFor(name, labels.value, `task:${hash('sha1', JSON.stringify(things))}`);
    job.metadata.annotations = { 'helm.sh/hook': 'post-install,pre-upgrade' };
    return job;
  },
};

export function objectsOf(things, place) {
  const objectOf = ([name, value]) => SORTS[sortOf(name)]({ name, labels: { value } }, { ...place, things });
  return Object.entries(things).map(objectOf);
}
