import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Listening, listen, respondWith } from '../../cli/sandbox/http.ts';
import type { Harness } from './harness.ts';

const TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, labels: {measured: "yes"}}
data: {greeting: {{ .Values.greeting | quote }}}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
`;

/** A repository with the chart `small`: by default a ConfigMap, a Service and a Deployment. */
export async function serveChart({ sandbox, helm }: Harness, template = TEMPLATE): Promise<Listening> {
  const [chart, repository] = [sandbox.makeFolder(), sandbox.makeFolder()];
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: small\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'values.yaml'), 'greeting: hello\n');
  writeFileSync(join(chart, 'templates', 'all.yaml'), template);
  await helm(['package', chart, '--destination', repository]);
  await helm(['repo', 'index', repository]);
  const [index, archive] = ['index.yaml', 'small-1.0.0.tgz'].map((name) => readFileSync(join(repository, name)));
  return listen(respondWith(({ url }) => ({ status: 200, body: url === '/index.yaml' ? index : archive })));
}
