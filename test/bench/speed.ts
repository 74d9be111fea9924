import { succeeds } from '../support/answers.ts';
import type { Harness } from '../support/harness.ts';
import { serveChart } from '../support/small-chart.ts';
import { beside, checked, configMaps, type Figure, median } from './measure.ts';
import { installPeer, type Peer } from './peer.ts';

const ROUNDS = 15;

type Side = (namespace: string) => Promise<number>;

interface Race {
  what: string;
  target: number;
  cold?: boolean;
  configMapCount: number;
  ours: Side;
  peer: Side;
}

export async function speed(h: Harness): Promise<Figure[]> {
  const peer = await installPeer(h);
  const repository = await serveChart(h);
  const ours = async (type: string, properties: Record<string, unknown>) =>
    (await succeeds(h.resource(type).create(properties))).ms;
  const manifest = (count: number, access = {}): Omit<Race, 'what' | 'target'> => ({
    configMapCount: count,
    ours: (namespace) => ours('Custom::KubeManifest', { ...access, Manifest: configMaps(count, namespace) }),
    peer: (namespace) => peer('KubernetesResource', { Manifest: JSON.stringify(configMaps(count, namespace)) }),
  });
  const chart = { Chart: 'small', Version: '1.0.0' };
  const races: Race[] = [
    { what: 'One ConfigMap, cold, by `ClusterName`', target: 3.5, cold: true, ...manifest(1) },
    { what: 'One ConfigMap, cold, by `KubeConfigPath`', target: 3, cold: true, ...manifest(1, serveKubeconfig(h)) },
    { what: 'One ConfigMap, warm', target: 40, ...manifest(1) },
    {
      what: 'An Update of one ConfigMap',
      target: 40,
      ...update(h, peer, 1, (first) => ({ ...first, data: { a: 'b' } })),
    },
    { what: 'An Update that drops one of two ConfigMaps', target: 10, ...update(h, peer, 2, (first) => first) },
    { what: '100 ConfigMaps in one resource', target: 6, ...manifest(100) },
    {
      what: 'A small chart, no wait',
      target: 4,
      configMapCount: 1,
      ours: (Namespace) =>
        ours('Custom::HelmRelease', { ...chart, Namespace, Name: 'web', RepoUrl: repository.url, Wait: false }),
      peer: (Namespace) => peer('HelmChart', { ...chart, Namespace, Release: 'web', Repository: repository.url }),
    },
  ];
  try {
    const figures = [];
    for (const race of races) figures.push(await run(h, race));
    return figures;
  } finally {
    await repository.close();
  }
}

/** From `count` ConfigMaps to the first alone, as `change` makes it. Each side is timed until its answer. */
function update(
  h: Harness,
  peer: Peer,
  count: number,
  change: (first: object) => object,
): Omit<Race, 'what' | 'target'> {
  return {
    configMapCount: 1,
    async ours(namespace) {
      const [stack, before] = [h.stack(), configMaps(count, namespace)];
      const resource = stack.resource();
      await succeeds(resource.create({ Manifest: before }));
      stack.begin();
      const { ms } = await succeeds(resource.update({ Manifest: before.slice(0, 1).map(change) }));
      await stack.commit();
      return ms;
    },
    async peer(namespace) {
      const before = configMaps(count, namespace);
      const properties = (objects: object[]) => ({ Manifest: JSON.stringify(objects), PruneLabel: 'measured' });
      await peer('KubernetesResource', properties(before));
      return peer('KubernetesResource', properties(before.slice(0, 1).map(change)), 'Update');
    },
  };
}

async function run(h: Harness, race: Race): Promise<Figure> {
  const samples = { ours: [] as number[], peer: [] as number[] };
  // Round 0 is not counted: it warms the functions and the machine's file cache.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const side of ['ours', 'peer'] as const) {
      if (race.cold) await h.lambda.cool();
      const ms = await checked(h, race.configMapCount, race[side]);
      if (round > 0) samples[side].push(ms);
    }
  }
  return beside(race.what, median(samples.ours), median(samples.peer), race.target);
}

/** S3 and KMS answer from memory, as Lambda and EKS do, since moto's latency would blur the figure. */
function serveKubeconfig({ aws, sandbox }: Harness): { KubeConfigPath: string } {
  const Plaintext = btoa(sandbox.kubeconfig());
  aws.serve('s3', () => ({ status: 200, body: 'ciphertext' }));
  aws.serve('kms', () => ({ status: 200, body: JSON.stringify({ Plaintext }) }));
  return { KubeConfigPath: 's3://bench/kubeconfig' };
}
