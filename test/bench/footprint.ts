import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { succeeds } from '../support/answers.ts';
import type { Harness } from '../support/harness.ts';
import { checked, configMaps, type Figure, KUBE_PROMETHEUS, memoryFigure, peakMemory } from './measure.ts';

const MAX_MEMORY_MB = 256;

export async function size({ lambda }: Harness): Promise<Figure[]> {
  return Object.entries({ gateway: 0.5, manifest: 1.5 }).map(([name, limit]) => {
    const { codeFolder } = lambda.definitionOf(name);
    const files = readdirSync(codeFolder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const megabytes = files.reduce((sum, file) => sum + statSync(join(file.parentPath, file.name)).size, 0) / 1e6;
    const what = `Bundle of the ${name} function`;
    return { what, ours: `${megabytes.toFixed(2)} MB`, target: `at most ${limit} MB`, met: megabytes <= limit };
  });
}

export async function memory(h: Harness): Promise<Figure[]> {
  const create = (properties: Record<string, unknown>) => h.resource().create(properties).then(succeeds);
  const figures = [
    await peak(h, '1,000 objects', () => checked(h, 1000, (ns) => create({ Manifest: configMaps(1000, ns) }))),
  ];
  if (existsSync(KUBE_PROMETHEUS)) {
    const Url = 's3://bench/kube-prometheus.yaml.gz';
    await h.sandbox.putObject(Url, readFileSync(KUBE_PROMETHEUS));
    figures.push(await peak(h, 'kube-prometheus from S3', () => create({ Url })));
  } else {
    console.error('kube-prometheus is not measured: set KUBE_PROMETHEUS to a file with its manifests');
  }
  return figures;
}

async function peak(h: Harness, work: string, run: () => Promise<unknown>): Promise<Figure> {
  return memoryFigure(work, await peakMemory(h, run), MAX_MEMORY_MB);
}
