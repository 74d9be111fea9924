// The objects of a history, and the one chart, which renders whatever its values hold.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listen, respondWith } from '../../../cli/sandbox/http.ts';
import { packChart } from '../../lambdas/helm/support/charts.ts';

/** It comes in a later stage than the rest, so a manifest that fails on it has written something. */
const INVALID_SERVICE = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'invalid' },
  spec: { ports: [{ port: 99999 }] },
};

export const jobFor = (name, value, image = `task:${value}`) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, labels: { value } },
  spec: { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } } },
});

/** What makes a request of this resource fail in that way. */
export function objectsThatFail(id, failure) {
  if (failure === 'job') return [jobFor(`broken-${id.toLowerCase()}`, 'none', 'sandbox-fail')];
  return failure ? [INVALID_SERVICE] : [];
}

export const isVolume = (name) => name.includes('volume');

/** A claim with no class is never bound, which spares the controllers. */
export function objectFor(name, labels) {
  const metadata = { name, labels };
  if (!isVolume(name)) return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: labels };
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName: '', resources: { requests: { storage: '1Gi' } } };
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec };
}

export const RENDERS_OBJECTS = '{{ range .Values.objects }}\n---\n{{ toJson . }}\n{{ end }}';

/** The chart is the first of the `files`, by path, which may change while it runs. */
export async function serveChart({ sandbox }) {
  const archive = packChart({ 'templates/all.yaml': RENDERS_OBJECTS });
  const file = join(sandbox.makeFolder(), 'app.tgz');
  writeFileSync(file, archive);
  const files = new Map([['/app.tgz', archive]]);
  const server = await listen(respondWith(({ url }) => ({ status: files.has(url) ? 200 : 404, body: files.get(url) })));
  return { file, files, ...server };
}

export function releaseProperties({ chart }, Name, objects) {
  const Wait = !objects.some(({ metadata }) => isVolume(metadata.name));
  return { Chart: `${chart.url}/app.tgz`, Name, ValueYaml: JSON.stringify({ objects }), Wait };
}

export function installByHand({ h, chart }, namespace, name, objects) {
  const flags = ['--namespace', namespace, '--values', '-', '--disable-openapi-validation'];
  return h.helm(['install', name, chart.file, ...flags], JSON.stringify({ objects }));
}
