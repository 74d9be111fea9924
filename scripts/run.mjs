// Behind every npm script: installs what is missing, then runs the task under the pinned Node 24.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toolchainBin } from './toolchain.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const [taskName = '', ...extra] = process.argv.slice(2);

const build = ['node', 'scripts/build.ts'];
const lint = ['biome', 'check', '--error-on-warnings'];
const typecheck = ['tsc'];
const jest = [
  'node',
  '--experimental-vm-modules',
  '--disable-warning=ExperimentalWarning',
  'node_modules/jest/bin/jest.js',
];
const example = (/** @type {string} */ name) =>
  [`${name}.yaml`, `${name}-v2.yaml`].map((file) => `templates/examples/${file}`);

/**
 * Each task is a list of commands. Extra arguments go to the last one.
 * @type {Record<string, string[][]>}
 */
const TASKS = {
  start: [
    [...build, 'lambdas', 'cli'],
    ['node', 'dist/cli/main.mjs', 'try', ...example('hello')],
    ['node', 'dist/cli/main.mjs', 'try', ...example('move'), '--rehearse-rollback'],
  ],
  test: [lint, typecheck, build, jest],
  build: [build],
  package: [build, ['node', 'scripts/package/main.ts']],
  'check-packages': [['node', 'scripts/package/check.ts']],
  generate: [
    ['node', 'scripts/generate.ts'],
    ['node', 'scripts/reference.ts'],
    ['node', 'scripts/package/assembly.ts'],
  ],
  'cdk-app': [build, ['node', 'cdk/app.ts']],

  bench: [
    [...build, 'lambdas'],
    ['node', 'test/bench/main.ts'],
  ],
  histories: [
    [...build, 'lambdas'],
    ['node', 'test/promises/model/main.ts'],
  ],
  'cluster-upgrade': [
    [...build, 'lambdas'],
    ['node', 'test/promises/ageing/cluster-upgrade.ts'],
  ],
  readiness: [['node', 'test/bench/readiness.ts']],
  'data-rule': [['node', 'test/bench/data-rule.ts']],
  freeze: [['node', 'test/compatibility/record.ts']],
  coverage: [build, ['node', 'test/coverage/main.ts']],
  lint: [lint],
  typecheck: [typecheck],
  jest: [jest],
  unit: [
    [...build, 'lambdas', 'cli'],
    [...jest, '--selectProjects=unit', '--'],
  ],
};

/**
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} env
 */
async function run([program = '', ...args], env) {
  const child = spawn(program, args, { cwd: root, env, stdio: 'inherit' });
  // Outlive the child, so that it can stop what it started.
  const forward = (/** @type {NodeJS.Signals} */ signal) => child.kill(signal);
  process.on('SIGINT', forward).on('SIGTERM', forward);
  const [code] = await once(child, 'exit');
  process.off('SIGINT', forward).off('SIGTERM', forward);
  if (code !== 0) process.exit(code ?? 130);
}

/** @param {NodeJS.ProcessEnv} env */
async function installPackages(env) {
  const lock = join(root, 'package-lock.json');
  const stamp = join(root, 'node_modules', '.installed-lock');
  const wanted = createHash('sha256').update(readFileSync(lock)).digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  // So that an install that is cut short is done again, whichever lock file is there then.
  rmSync(stamp, { force: true });
  await run(['npm', 'install', '--no-save', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], env);
  writeFileSync(stamp, wanted);
}

try {
  const commands = TASKS[taskName];
  if (!commands) throw new Error(`Unknown task "${taskName}". Choose from: ${Object.keys(TASKS).join(', ')}`);
  const path = [toolchainBin('build'), join(root, 'node_modules', '.bin'), process.env.PATH];
  const env = { ...process.env, PATH: path.join(delimiter) };
  await installPackages(env);
  for (const command of commands) await run(command === commands.at(-1) ? [...command, ...extra] : command, env);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
