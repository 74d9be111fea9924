// `npm run coverage [-- <jest arguments>]`: runs the tests on instrumented source and bundles, and writes coverage/.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';
import libCoverage from 'istanbul-lib-coverage';
import libReport from 'istanbul-lib-report';
import reports from 'istanbul-reports';
import { buildCli, buildLambdas } from '../../scripts/bundles.ts';
import { COUNTED, instrument, ROOT } from './instrument.mjs';

const SAVING = JSON.stringify(join(import.meta.dirname, 'in-bundle.ts'));
const WRAPPED_HANDLER = 'const uncounted$1\nexport const handler = savingCounts(uncounted);';
const JEST = ['--experimental-vm-modules', '--disable-warning=ExperimentalWarning', 'node_modules/jest/bin/jest.js'];

const files = new Map(globSync(COUNTED).map((path) => [path, instrument(readFileSync(path, 'utf8'), path)]));
// Not beside the bundles: a function may run as another user, from a copy that it cannot write to.
const folder = mkdtempSync(join(tmpdir(), 'cfn-kube-counts-'));
chmodSync(folder, 0o1777);

const counting: Plugin = {
  name: 'counting',
  setup(build) {
    // The sandbox passes none of our environment on to a function.
    build.initialOptions.define = { 'process.env.CFN_KUBE_COUNTS': JSON.stringify(folder) };
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const code = files.get(path)?.code;
      if (!code) return null;
      const saving = code.replace(/^export const handler\b(.*)/ms, WRAPPED_HANDLER);
      return { loader: 'ts', contents: `${saving}\nimport { savingCounts } from ${SAVING};\nimport ${SAVING};` };
    });
  },
};

async function runTests(): Promise<number> {
  const args = [...JEST, '--config', join(import.meta.dirname, 'jest.config.mjs'), ...process.argv.slice(2)];
  const env = { ...process.env, CFN_KUBE_COUNTS: folder };
  const jest = spawn(process.execPath, args, { cwd: ROOT, env, stdio: 'inherit', signal: interrupted.signal });
  return (await once(jest, 'exit'))[0] ?? 130;
}

function report(): void {
  // Starts from every file, so that one that no test loads counts too.
  const coverageMap = libCoverage.createCoverageMap();
  for (const { blank } of files.values()) coverageMap.addFileCoverage(blank);
  for (const saved of globSync(join(folder, '*.json'))) {
    for (const [path, { s, f, b }] of Object.entries(JSON.parse(readFileSync(saved, 'utf8')))) {
      const total = coverageMap.fileCoverageFor(path);
      for (const id in s) total.s[id] += s[id];
      for (const id in f) total.f[id] += f[id];
      for (const id in b) total.b[id] = total.b[id].map((count, arm) => count + b[id][arm]);
    }
  }
  const dir = join(ROOT, 'coverage');
  rmSync(dir, { recursive: true, force: true });
  const context = libReport.createContext({ dir, coverageMap });
  for (const name of ['html', 'json-summary', 'text-summary'] as const) reports.create(name).execute(context);
  console.log('By file: coverage/index.html');
}

// Outlives an interruption, to put the plain bundles back.
const interrupted = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort());
try {
  await buildLambdas([counting]);
  await buildCli([counting]);
  process.exitCode = await runTests();
  report();
} catch (error) {
  if (!interrupted.signal.aborted) throw error;
  process.exitCode = 130;
} finally {
  await Promise.all([buildLambdas(), buildCli()]);
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
