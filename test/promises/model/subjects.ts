// The two types under test, behind one face: properties for a set of things, and what the cluster holds.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../support/cloudformation.ts';

const invalidService = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'invalid' },
  spec: { ports: [{ port: 99999 }] },
};

function objectFor(name, value) {
  const metadata = { name, labels: { value } };
  if (!name.startsWith('volume')) return { apiVersion: 'v1', kind: 'ConfigMap', metadata };
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec };
}

export function manifests(h) {
  return {
    type: 'Custom::KubeManifest',
    worker: 'manifest',
    holdsMany: true,
    // The Service comes in a later stage, so a failing request has written the rest.
    properties: (things, isFailing) => ({
      Manifest: [
        ...Object.entries(things).map(([name, value]) => objectFor(name, value)),
        ...(isFailing ? [invalidService] : []),
      ],
    }),
    makeForeign: (namespace) =>
      h.kube.call('POST', `/api/v1/namespaces/${namespace}/configmaps`, objectFor('foreign', 'theirs')),
    bookkeepingOf: () => [],
  };
}

export async function releases(h) {
  const folder = h.sandbox.makeFolder();
  mkdirSync(join(folder, 'templates'));
  writeFileSync(join(folder, 'Chart.yaml'), 'apiVersion: v2\nname: thing\nversion: 1.0.0\n');
  const thing = JSON.stringify(objectFor('{{ .Release.Name }}', '{{ .Values.value }}'));
  writeFileSync(join(folder, 'templates', 'thing.yaml'), thing);
  writeFileSync(
    join(folder, 'templates', 'invalid.yaml'),
    `{{ if .Values.failing }}${JSON.stringify(invalidService)}{{ end }}`,
  );
  await h.helm(['package', folder, '--destination', folder]);
  const archive = join(folder, 'thing-1.0.0.tgz');
  const Chart = `s3://${unique('charts')}/thing.tgz`;
  await h.sandbox.putObject(Chart, readFileSync(archive));
  return {
    type: 'Custom::HelmRelease',
    worker: 'helm',
    holdsMany: false,
    properties(things, failing) {
      const [[Name, value]] = Object.entries(things);
      return { Chart, Name, Values: { value, failing } };
    },
    makeForeign: (namespace) =>
      h.helm(['install', 'foreign', archive, '--namespace', namespace, '--set', 'value=theirs']),
    /** The Secrets that a live release is entitled to: Helm's records, and our claims. */
    bookkeepingOf: (name) => (name === 'foreign' ? [name] : [name, `cfn-kube.release.${name}`]),
  };
}
