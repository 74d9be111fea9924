// Starts the Helm binary: an argument array, a bare environment, and an end before the invocation's.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { Failure } from '../runtime/errors.ts';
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

export interface HelmCall {
  verb: 'install' | 'upgrade' | 'rollback' | 'uninstall' | 'template';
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
}

/** Learned from a refused flag, which spares every cold start a run of `helm version`. */
const helm3Binaries = new Set<string>();

function helmBinary(): string {
  const binary = process.env.HELM_BIN || LAYER_PATHS.find((path) => existsSync(path));
  if (binary) return binary;
  throw new Failure(`Helm is not at ${LAYER_PATHS.join(' or ')}. Add the Helm layer to the function, or set HELM_BIN`);
}

export async function runHelm(scope: Scope, call: HelmCall): Promise<HelmResult> {
  const binary = helmBinary();
  const folder = new WorkFolder();
  try {
    const kubeconfig = folder.writeSecret('kubeconfig', call.kubeconfig, KUBECONFIG_SLOT);
    const relay = call.postRender && installRelay(folder, RELAY_SLOT);
    const environment = { ...environmentOf(folder, kubeconfig.path), ...relay?.environment };
    const operands = [call.release.name];
    if (call.chart) operands.push(folder.write('chart.tgz', call.chart));
    if (call.revision) operands.push(String(call.revision));
    const flags = [
      `--namespace=${call.release.namespace}`,
      ...call.flags,
      ...(relay?.flags ?? []),
      ...(call.values ? ['--values=-'] : []),
    ];
    const run = (more: string[] = []): Promise<HelmResult> =>
      // After `--` nothing can be read as a flag.
      runProcess(
        scope,
        {
          binary,
          args: [call.verb, ...flags, ...more, '--', ...operands],
          environment,
          kubeconfig: kubeconfig.descriptor,
        },
        call,
      );

    if (call.helm4Flags?.length && !helm3Binaries.has(binary)) {
      const result = await run(call.helm4Flags);
      if (!refusedAFlag(result)) return result;
      helm3Binaries.add(binary);
    }
    if (call.needsHelm4)
      throw new Failure(`${call.needsHelm4} needs Helm 4, and ${binary} is Helm 3. Leave it out, or use our layer`);
    const result = await run();
    if (!refusedAFlag(result)) return result;
    throw new Failure(`The Helm at ${binary} is too old (${result.error}). Use a layer with Helm 3.17 or later`);
  } finally {
    folder.remove();
  }
}

function refusedAFlag({ ending, error }: HelmResult): boolean {
  return ending === 'failed' && /^(unknown flag|invalid argument "\w+" for "--dry-run")/.test(error);
}

/** No AWS credentials, and no cache, plugin or login that another request could have left. */
function environmentOf(folder: WorkFolder, kubeconfig: string): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    HOME: folder.path,
    TMPDIR: folder.path,
    KUBECONFIG: kubeconfig,
    HELM_DRIVER: 'secret',
    HELM_BURST_LIMIT: '300',
    HELM_QPS: '100',
    // A short run gains more from fewer collections than it pays in memory.
    GOGC: '300',
    // A soft limit, which leaves the rest of the function's memory to Node.
    GOMEMLIMIT: `${Math.round(Number(process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE ?? 1024) / 3)}MiB`,
  };
}

interface Process {
  binary: string;
  args: string[];
  environment: NodeJS.ProcessEnv;
  /** An open file. */
  kubeconfig: number;
}

function runProcess(
  { clock }: Scope,
  { binary, args, environment, kubeconfig }: Process,
  call: HelmCall,
): Promise<HelmResult> {
  return new Promise((resolve, reject) => {
    const child = spawn(binary, args, {
      cwd: environment.HOME,
      env: environment,
      stdio: ['pipe', 'pipe', 'pipe', kubeconfig, call.postRender ? 'pipe' : 'ignore'],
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
      resolve(relaying.then(() => ({ ending, stdout: Buffer.concat(stdout).toString(), error })));
    });
  });
}

function errorIn(stderr: string): string {
  return stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^failed to load plugins: .*/, '') // Helm 3, on the relay's plugin for Helm 4
    .replace(/^Error: ((INSTALLATION|UPGRADE) FAILED: )?/, '')
    .replace(/\s*Use --debug flag.*/s, '')
    .trim();
}
