// Scores `readinessOf` on statuses of real operators, with the verdicts that Argo CD's contributors gave them.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { KubeObject } from '../../../../lambdas/kube/object.ts';
import { readinessOf } from '../../../../lambdas/kube/readiness/rules.ts';

export interface Sample {
  set: 'common' | 'other';
  verdict: 'Healthy' | 'Progressing' | 'Degraded';
  object: KubeObject;
}

export interface Score {
  name: string;
  wrong: Sample[];
  total: number;
  /** The largest share that may be wrong. */
  limit?: number;
}

export function scoreHealthCorpus(file: string): Score[] {
  const lines = gunzipSync(readFileSync(file)).toString().trim().split('\n');
  const samples: Sample[] = lines.map((line) => JSON.parse(line));
  const score = (name: string, among: Sample[], isWrong: (sample: Sample) => boolean, limit?: number): Score => ({
    name,
    wrong: among.filter(isWrong),
    total: among.length,
    limit,
  });
  const isReady = ({ object }: Sample): boolean => readinessOf(object).state === 'ready';
  // Under a group that no table knows, only the general rules apply.
  const isReadyAsStranger = (sample: Sample): boolean =>
    isReady({ ...sample, object: { ...sample.object, apiVersion: 'unknown.example.com/v1' } });
  const hasFailed = ({ object }: Sample): boolean => readinessOf(object).state === 'failed';
  const hasStatus = ({ object }: Sample): boolean => Object.keys(object.status ?? {}).length > 0;
  const unready = samples.filter(({ verdict }) => verdict !== 'Healthy');
  const [common = [], other = []] = ['common', 'other'].map((name) => unready.filter(({ set }) => set === name));
  const healthy = samples.filter(({ verdict }) => verdict === 'Healthy');
  const notDegraded = samples.filter(({ verdict }) => verdict !== 'Degraded');
  return [
    score('Falsely ready, common operators', common, isReady, 0.05),
    score('Falsely ready, other operators, with a status', other.filter(hasStatus), isReady, 0.35),
    score('Falsely ready, other operators, all', other, isReady),
    score('Healthy, but not ready', healthy, (sample) => !isReady(sample), 0.08),
    score('Healthy or progressing, but failed', notDegraded, hasFailed, 0),
    score('Falsely ready with no table of kinds, with a status', unready.filter(hasStatus), isReadyAsStranger, 0.5),
  ];
}
