// `npm run readiness [file]`: prints the figures of docs/readiness.md. Exits with 1 if one is over its limit.
import { existsSync } from 'node:fs';
import { scoreHealthCorpus } from '../lambdas/kube/support/health-corpus.ts';

const file = process.argv[2] ?? '../shared/corpus/health.jsonl.gz';
if (!existsSync(file)) {
  console.error(`${file} is not there. docs/readiness.md says what the file holds`);
  process.exit(1);
}

const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`;
console.log('| Measure | Objects | Share | At most |\n|---|---|---|---|');
for (const { name, wrong, total, limit } of scoreHealthCorpus(file)) {
  const share = wrong.length / total;
  console.log(
    `| ${name} | ${wrong.length} of ${total} | ${percent(share)} | ${limit === undefined ? '' : percent(limit)} |`,
  );
  if (share > (limit ?? 1)) process.exitCode = 1;
}
