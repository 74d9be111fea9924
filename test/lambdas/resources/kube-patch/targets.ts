import { unique } from '../../../support/index.ts';

/** A namespace with things to patch, which also holds the patches' records. */
export async function patchTargets(harness) {
  const Namespace = await harness.namespace();
  const core = `/api/v1/namespaces/${Namespace}`;

  async function make(collection, kind, { metadata, ...fields }) {
    const name = unique('target');
    const path = `${collection}/${name}`;
    await harness.kube.call('POST', collection, { metadata: { name, ...metadata }, ...fields });
    const read = async () => {
      const { metadata, status, ...rest } = await harness.get(path);
      return { ...rest, labels: metadata.labels };
    };
    return {
      name,
      path,
      read,
      original: await read(),
      properties: { Name: `${kind}/${name}`, Namespace, StateNamespace: Namespace },
    };
  }

  const containers = [
    {
      name: 'web',
      image: 'web:1',
      args: ['a', 'b'],
      env: ['A', 'B', 'C'].map((name) => ({ name, value: name })),
      ports: [{ containerPort: 80 }],
    },
    { name: 'proxy', image: 'proxy:1' },
  ];
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers, tolerations: [{ key: 'old', operator: 'Exists' }] } };
  return {
    Namespace,
    make,
    // Paused, so that it has no pods.
    deployment: () =>
      make(`/apis/apps/v1/namespaces/${Namespace}/deployments`, 'deploy', {
        spec: { paused: true, replicas: 1, selector: { matchLabels: labels }, template },
      }),
    configMap: (data = { a: '0', b: '0' }) => make(`${core}/configmaps`, 'cm', { data }),
    secret: (stringData) => make(`${core}/secrets`, 'secret', { stringData }),
    service: () => make(`${core}/services`, 'svc', { spec: { ports: [{ port: 80 }] } }),
    records: async ({ name }) =>
      (await harness.get(`${core}/secrets`)).items.filter(({ metadata }) =>
        metadata.annotations?.['cfn-kube.io/patched']?.endsWith(name),
      ),
  };
}

export const podPatch = (spec) => ({ spec: { template: { spec } } });
export const webPatch = (fields) => podPatch({ containers: [{ name: 'web', ...fields }] });
