import { setTimeout as sleep } from 'node:timers/promises';
import { SIMULATE } from '../../cli/sandbox/simulator/behaviour.ts';
import { succeeds } from '../support/answers.ts';
import type { Harness } from '../support/harness.ts';
import { type Figure, milliseconds } from './measure.ts';

const COUNT = 100;
const WINDOW_MS = 3000;

/** Waits for Ingresses, and gives them their addresses by hand. */
export async function waiting(h: Harness): Promise<Figure[]> {
  const Namespace = await h.namespace('bench');
  const path = `/apis/networking.k8s.io/v1/namespaces/${Namespace}/ingresses`;
  const names = Array.from({ length: COUNT }, (_, index) => `site-${index}`);
  const Manifest = names.map((name) => ({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name, annotations: { [SIMULATE]: 'pending' } },
    spec: { defaultBackend: { service: { name: 'web', port: { name: 'http' } } } },
  }));
  const makeReady = (name: string) =>
    h.kube.call('PATCH', `${path}/${name}/status`, {
      status: { loadBalancer: { ingress: [{ hostname: 'a.invalid' }] } },
    });

  const api = await h.proxyApi();
  let early: unknown;
  const answer = h.resource().create({ ...api.access, Namespace, Manifest, Wait: true, TimeoutMinutes: 1 });
  void answer.then(({ raw }) => (early = raw));
  while (!early && (await h.get(path)).items.length < COUNT) await sleep(200);
  await sleep(2000);
  const before = api.requests.length;
  await sleep(WINDOW_MS);
  const calls = api.requests.length - before;
  if (early) throw new Error(`The request did not wait: ${early}`);

  for (const name of names) await makeReady(name);
  const readyAt = performance.now();
  await succeeds(answer);
  const noticedMs = performance.now() - readyAt;
  return [
    { what: 'From ready to the answer', ours: milliseconds(noticedMs), target: 'within 2 s', met: noticedMs <= 2000 },
    {
      what: `API calls in ${WINDOW_MS / 1000} s of waiting for ${COUNT} objects`,
      ours: String(calls),
      target: 'no call per object',
      met: calls < COUNT,
    },
  ];
}
