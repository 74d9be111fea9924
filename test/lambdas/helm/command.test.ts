import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runHelm } from '../../../lambdas/helm/command.ts';
import { WorkFolder } from '../../../lambdas/helm/work-folder.ts';
import { scopeFor } from './support/charts.ts';

const folder = mkdtempSync(join(tmpdir(), 'helm-command-'));
afterAll(() => rmSync(folder, { recursive: true }));

let scripts = 0;
/** Runs a shell script in Helm's place, to see what Helm is given. */
function runScript(script, more = {}, scope = scopeFor(), version = 'echo v4.2.0') {
  process.env.HELM_BIN = join(folder, `helm-${scripts++}`);
  writeFileSync(process.env.HELM_BIN, `#!/bin/sh\nif [ $1 = version ]; then ${version}; exit; fi\n${script}`, {
    mode: 0o755,
  });
  const release = { name: 'app', namespace: 'shop' };
  return runHelm(scope, { verb: 'install', release, flags: [], kubeconfig: 'token: canary', ...more });
}

test('operands follow --, and values go to standard input', async () => {
  const { stdout } = await runScript('printf "%s|" "$@"; cat', { values: '{"a":"canary"}', chart: Buffer.from('x') });
  expect(stdout).toMatch(/^install\|--namespace=shop\|--values=-\|--\|app\|[^|]+\/chart\.tgz\|\{"a":"canary"\}$/);
});

test("Helm gets the kubeconfig but none of the function's credentials, and its folder goes", async () => {
  process.env.AWS_SECRET_ACCESS_KEY = 'canary';
  const { stdout } = await runScript('echo "$HOME"; cat "$KUBECONFIG"; echo; env | grep -c canary || true');
  const [home, kubeconfig, leaks] = stdout.split('\n');
  expect([kubeconfig, leaks, existsSync(home)]).toEqual(['token: canary', '0', false]);
});

test("Helm passes on where Lambda's Node finds its libraries", async () => {
  process.env.LD_LIBRARY_PATH = '/var/lang/lib:/lib64';
  expect((await runScript('echo "$LD_LIBRARY_PATH"')).stdout).toBe('/var/lang/lib:/lib64\n');
});

test('the kubeconfig is a descriptor that Helm inherits, and has no name on disk', async () => {
  const { stdout } = await runScript('echo "$KUBECONFIG"; readlink "$KUBECONFIG"; ls "$HOME"');
  expect(stdout).toMatch(/^\/proc\/self\/fd\/3\n.* \(deleted\)\n$/);
});

test.each([
  ['heeds SIGTERM', 'trap "echo Error: cancelled >&2; exit 1" TERM', 'cancelled'],
  ['ignores it', 'trap "" TERM', 'Helm ended with SIGKILL'],
])('at the end of a step, a Helm that %s is stopped', async (_name, trap, error) => {
  const result = await runScript(`${trap}\nwhile :; do sleep 0.05; done`, {}, scopeFor(1000));
  expect(result).toMatchObject({ ending: 'stopped', error });
});

test.each([
  ['v4.2.0', 'install --namespace=shop --server-side=true -- app'],
  ['v3.17.3+ge4da497', 'install --namespace=shop -- app'],
])('Helm %s is asked for its version once, and gets the flags that it knows', async (version, args) => {
  const [asked, more] = [join(folder, `asked-${version}`), { helm4Flags: ['--server-side=true'] }];
  expect((await runScript('echo "$@"', more, scopeFor(), `echo >> ${asked}; echo ${version}`)).stdout).toBe(
    `${args}\n`,
  );
  await runHelm(scopeFor(), {
    verb: 'install',
    release: { name: 'app', namespace: 'shop' },
    flags: [],
    kubeconfig: '',
  });
  expect(readFileSync(asked, 'utf8')).toBe('\n');
});

test.each([
  ['echo v3.16.4', /too old \(3\.16\)/],
  ['echo "Error: no such command" >&2; false', /does not tell its version \(no such command\)/],
])('a Helm that answers with `%s` is refused', async (version, message) => {
  await expect(runScript('true', {}, scopeFor(), version)).rejects.toThrow(message);
});

test('the folder of a process that has died is removed by the next run', () => {
  const abandoned = join(tmpdir(), `cfn-kube-helm-${spawnSync('true').pid}-test`);
  mkdirSync(abandoned);
  const [mine, next] = [new WorkFolder(), new WorkFolder()];
  expect([existsSync(abandoned), existsSync(mine.path)]).toEqual([false, true]);
  mine.remove();
  next.remove();
});
