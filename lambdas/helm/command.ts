// Starts the Helm binary: an argument array, a bare environment, and an end before the invocation's.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { Failure, TransientFailure } from '../runtime/errors.ts';
import type { Scope } from '../runtime/resource.ts';
import { answerRelay, installRelay, type PostRenderer } from './post-render/relay.ts';
import { WorkFolder } from './work-folder.ts';

const LAYER_PATHS = ['/opt/helm/helm', '/opt/bin/helm'];
/** Lambda's Node, which Helm runs as its post-renderer, finds its own OpenSSL through LD_LIBRARY_PATH. */
const INHERITED = /^(PATH|LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;
/** The cause of a refusal comes after the content that it quotes. */
const MOST_STDERR_CHARACTERS = 4 * 1024 * 1024;
/** The descriptors that Helm inherits, after the standard three. */
const KUBECONFIG_SLOT = 3;
const RELAY_SLOT = 4;
const LONGEST_GRACE_MS = 5000;
/** The first minor version that has `--take-ownership`. */
const OLDEST_HELM_3 = 17;

export interface HelmCall {
  verb: 'install' | 'upgrade' | 'rollback' | 'uninstall' | 'test' | 'template';
  release: { name: string; namespace: string };
  /** Each one is a single `--flag` or `--flag=value`. */
  flags: string[];
  /** Added for Helm 4 only. */
  helm4Flags?: string[];
  /** The setting, if any, that Helm 3 cannot honour. */
  needsHelm4?: string;
  chart?: Uint8Array;
  revision?: number;
  /** Goes to standard input, so that it is never on disk. */
  values?: string;
  postRender?: PostRenderer;
  kubeconfig: string;
  /** Stops Helm early. */
  signal?: AbortSignal;
}

export interface HelmResult {
  /** `stopped`: by us, with SIGTERM. `killed`: by anything else. */
  ending: 'succeeded' | 'failed' | 'stopped' | 'killed';
  stdout: string;
  /** Helm's own words, without its warnings. */
  error: string;
  /** The API server's. */
  warnings: string[];
}

/** By binary. A warm function does not ask again. */
const versions = new Map<string, Promise<[major: number, minor: number]>>();

function helmBinary(): string {
  const binary = process.env.HELM_BIN || LAYER_PATHS.find((path) => existsSync(path));
  if (binary) return binary;
  throw new Failure(`Helm is not at ${LAYER_PATHS.join(' or ')}. Add the Helm layer to the function, or set HELM_BIN`);
}

/** Fails if it is too old. Call it early, to have the answer by the time that it is needed. */
export async function helmMajorVersion(scope: Scope): Promise<number> {
  const binary = helmBinary();
  const asking = versions.get(binary) ?? askVersion(scope, binary);
  versions.set(binary, asking);
  const [major, minor] = await asking.catch((error) => {
    versions.delete(binary);
    throw error;
  });
  if (major > 3 || (major === 3 && minor >= OLDEST_HELM_3)) return major;
  throw new Failure(
    `The Helm at ${binary} is too old (${major}.${minor}). Use a layer with Helm 3.${OLDEST_HELM_3} or later`,
  );
}

async function askVersion(scope: Scope, binary: string): Promise<[number, number]> {
  const { ending, stdout, error } = await runHelmOnFiles(scope, () => ['version', '--template={{.Version}}']);
  if (ending === 'stopped') scope.clock.pauseIfDue('starting Helm');
  const [, major, minor] = /^v?(\d+)\.(\d+)/.exec(stdout) ?? [];
  if (major) return [Number(major), Number(minor)];
  const message = `${binary} does not tell its version (${error}). Check the function's layer and HELM_BIN`;
  throw ending === 'killed' ? new TransientFailure(message) : new Failure(message);
}

/** A command that needs no cluster. `prepare` writes its files, and gives its arguments. */
export async function runHelmOnFiles(scope: Scope, prepare: (folder: WorkFolder) => string[]): Promise<HelmResult> {
  const folder = new WorkFolder();
  try {
    const args = prepare(folder);
    return await runProcess(scope, { binary: helmBinary(), args, environment: environmentOf(folder) }, {});
  } finally {
    folder.remove();
  }
}

export async function runHelm(scope: Scope, call: HelmCall): Promise<HelmResult> {
  const binary = helmBinary();
  const isHelm3 = (await helmMajorVersion(scope)) === 3;
  if (isHelm3 && call.needsHelm4)
    throw new Failure(`${call.needsHelm4} needs Helm 4, and ${binary} is Helm 3. Leave it out, or use our layer`);
  const folder = new WorkFolder();
  try {
    const kubeconfig = folder.writeSecret('kubeconfig', call.kubeconfig, KUBECONFIG_SLOT);
    const relay = call.postRender && installRelay(folder, RELAY_SLOT);
    const environment = { ...environmentOf(folder), KUBECONFIG: kubeconfig.path, ...relay?.environment };
    const operands = [call.release.name];
    if (call.chart) operands.push(folder.write('chart.tgz', call.chart));
    if (call.revision) operands.push(String(call.revision));
    const flags = [
      `--namespace=${call.release.namespace}`,
      ...call.flags,
      ...(relay?.flags ?? []),
      ...(call.values ? ['--values=-'] : []),
      ...(isHelm3 ? [] : (call.helm4Flags ?? [])),
    ];
    // After `--` nothing can be read as a flag.
    const args = [call.verb, ...flags, '--', ...operands];
    return await runProcess(scope, { binary, args, environment, kubeconfig: kubeconfig.descriptor }, call);
  } finally {
    folder.remove();
  }
}

/** No AWS credentials, and no cache, plugin or login that another request could have left. */
function environmentOf(folder: WorkFolder): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    HOME: folder.path,
    TMPDIR: folder.path,
    HELM_DRIVER: 'secret',
    HELM_BURST_LIMIT: '300',
    HELM_QPS: '100',
    // Collections take a quarter of a short run, so Helm collects only near this soft limit. The rest is Node's.
    GOGC: 'off',
    GOMEMLIMIT: `${Math.round(Number(process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE ?? 1024) / 3)}MiB`,
  };
}

interface Process {
  binary: string;
  args: string[];
  environment: NodeJS.ProcessEnv;
  /** An open file. */
  kubeconfig?: number;
}

function runProcess(
  { clock }: Scope,
  { binary, args, environment, kubeconfig }: Process,
  call: Pick<HelmCall, 'postRender' | 'values' | 'signal'>,
): Promise<HelmResult> {
  return new Promise((resolve, reject) => {
    const child = spawn(binary, args, {
      cwd: environment.HOME,
      env: environment,
      stdio: ['pipe', 'pipe', 'pipe', kubeconfig ?? 'ignore', call.postRender ? 'pipe' : 'ignore'],
    }) as ChildProcessWithoutNullStreams;
    const relay = child.stdio[RELAY_SLOT] as Socket | null;
    const relaying = relay && call.postRender ? answerRelay(relay, call.postRender) : Promise.resolve();
    relaying.catch(() => {}); // thrown once Helm has ended
    const stdout: Buffer[] = [];
    let stderr = '';
    let killTimer: NodeJS.Timeout | undefined;
    const kill = (): void => {
      child.kill('SIGKILL');
      // A wrapper script's own child would hold these open.
      child.stdout.destroy();
      child.stderr.destroy();
      relay?.destroy();
    };
    // SIGTERM lets Helm record a failure. Half of the time that is left is ours, to tidy up after it.
    const stop = (): void => {
      child.kill('SIGTERM');
      killTimer ??= setTimeout(kill, clock.budget(2 * LONGEST_GRACE_MS) / 2);
    };
    const stopTimer = setTimeout(stop, Math.max(0, clock.remainingMs));
    call.signal?.addEventListener('abort', stop);
    const tidy = (): void => {
      clearTimeout(stopTimer);
      clearTimeout(killTimer);
      call.signal?.removeEventListener('abort', stop);
    };

    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (stderr.length < MOST_STDERR_CHARACTERS) stderr += text;
    });
    // Helm may exit before it reads its input; its exit status says why.
    child.stdin.on('error', () => {}).end(call.values);
    child.on('error', (error: NodeJS.ErrnoException) => {
      tidy();
      reject(new Failure(`Cannot start Helm at ${binary} (${error.code}). Check the function's layer and HELM_BIN`));
    });
    child.on('close', (code, signal) => {
      tidy();
      const ending = code === 0 ? 'succeeded' : killTimer ? 'stopped' : signal ? 'killed' : 'failed';
      const error = errorIn(stderr) || `Helm ended with ${signal ?? `status ${code}`}`;
      resolve(
        relaying.then(() => ({
          ending,
          stdout: Buffer.concat(stdout).toString(),
          error,
          warnings: warningsIn(stderr),
        })),
      );
    });
  });
}

/** Helm 3 prints one as it is, and Helm 4 as a quoted message. */
function warningsIn(stderr: string): string[] {
  const lines = stderr.matchAll(/^\w+ [\d:.]+ +\d+ warnings\.go:\d+\] (?:"Warning: (.*)"|(.*))$/gm);
  return [...lines].map(([, quoted, plain = '']) => quoted?.replace(/\\(.)/g, '$1') ?? plain);
}

function errorIn(stderr: string): string {
  return stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^failed to load plugins: .*/, '') // Helm 3, on the relay's plugin for Helm 4
    .replace(/^Error: ((INSTALLATION|UPGRADE) FAILED: )?/, '')
    .replace(/\s*Use --debug flag.*/s, '')
    .trim();
}
