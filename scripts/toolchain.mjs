// Installs the pinned programs from conda-forge. Plain JavaScript, since it runs before Node 24 is there.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

export const HELM_VERSION = '4.2.0';

export const NEWEST_KUBERNETES = '1.34';

/** The builds that conda-forge has of the others. Each is installed when it is first asked for. */
const OLDER_KUBERNETES = ['1.30.3', '1.31.4', '1.32.3', '1.33.4'];

export const KUBERNETES_VERSIONS = [...OLDER_KUBERNETES.map((build) => build.replace(/\.\d+$/, '')), NEWEST_KUBERNETES];

const TOOLCHAINS = {
  /** Enough to build the package. */
  build: ['nodejs=24.16.0', `kubernetes-helm=${HELM_VERSION}`],
  /** What `cfn-kube try` runs. */
  sandbox: [
    'nodejs=24.16.0',
    `kubernetes-helm=${HELM_VERSION}`,
    'etcd=3.4.16',
    'kubernetes-server=1.34.3',
    'kubernetes-client=1.34.3',
    'moto=5.1.22',
    'flask=3.1.3',
    'flask-cors=6.0.2',
  ],
  /** Needed by the tests alone. Its `helm` is Helm 3, for upgrade tests. */
  checks: [
    'kubernetes-helm=3.19.0',
    'crane=0.21.6',
    'cfn-lint=1.47.1',
    'aws-lambda-runtime-interface-emulator=1.34',
    'python=3.13',
  ],
};

/**
 * Returns the `bin` folder of a toolchain, installing it first when it is missing.
 * @param {keyof typeof TOOLCHAINS} name
 * @returns {string}
 */
export function toolchainBin(name) {
  if (name !== 'build') refuseUnsupportedSystem();
  return installedBin(name, TOOLCHAINS[name]);
}

/**
 * The `bin` folder with the API server and the controller manager of one of `KUBERNETES_VERSIONS`.
 * @param {string} version
 * @returns {string}
 */
export function kubernetesBin(version) {
  if (version === NEWEST_KUBERNETES) return toolchainBin('sandbox');
  const build = OLDER_KUBERNETES.find((candidate) => candidate.startsWith(`${version}.`));
  if (!build) throw new Error(`The sandbox has Kubernetes ${KUBERNETES_VERSIONS.join(', ')}, and not ${version}`);
  return installedBin('kubernetes', [`kubernetes-server=${build}`]);
}

/** The sandbox's programs are builds for x86-64 Linux, which need glibc's loader. */
export function refuseUnsupportedSystem() {
  const { platform, arch } = process;
  const isLinux = platform === 'linux' && arch === 'x64';
  if (isLinux && existsSync('/lib64/ld-linux-x86-64.so.2')) return;
  const name = /** @type {Record<string, string>} */ ({ darwin: 'macOS', win32: 'Windows', linux: 'Linux' })[platform];
  throw new Error(
    `The sandbox runs only on Linux on x86-64 with glibc, and this is ${name ?? platform} on ${arch}` +
      `${isLinux ? ' without glibc' : ''}. Nothing was installed. Use a container, a virtual machine or CI. ` +
      '"cfn-kube lint" and the other commands work here',
  );
}

/**
 * @param {string} name
 * @param {string[]} packages
 * @returns {string}
 */
function installedBin(name, packages) {
  const pin = createHash('sha256').update(packages.join()).digest('hex').slice(0, 8);
  const prefix = join(cacheFolder(), `${name}-${pin}`);
  const complete = join(prefix, '.complete');
  if (!existsSync(complete)) {
    withLock(`${prefix}.lock`, () => {
      if (existsSync(complete)) return;
      install(prefix, packages);
      writeFileSync(complete, '');
    });
  }
  return join(prefix, 'bin');
}

/**
 * The program and first arguments that run cfn-lint. conda-forge's launcher imports a module that cfn-lint has dropped,
 * so this calls the entry point that cfn-lint itself declares.
 * @returns {[string, ...string[]]}
 */
export function cfnLintCommand() {
  return [join(toolchainBin('checks'), 'python'), '-c', 'from cfnlint.runner import main; main()'];
}

/** @returns {string} */
export function cacheFolder() {
  const { CFN_KUBE_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(CFN_KUBE_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'cfn-kube'));
}

/**
 * @param {string} prefix
 * @param {string[]} packages
 */
function install(prefix, packages) {
  const installer = [process.env.MAMBA_EXE, 'micromamba', 'mamba', process.env.CONDA_EXE, 'conda'].find(
    (program) => program && spawnSync(program, ['--version']).status === 0,
  );
  if (!installer) {
    throw new Error(
      'cfn-kube installs its tools with micromamba, mamba or conda, and found none on PATH. Install one ' +
        '(https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and run this again.',
    );
  }
  process.stderr.write(`Installing ${packages.join(', ')} into ${prefix} (once)\n`);
  rmSync(prefix, { recursive: true, force: true });
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const { status } = spawnSync(installer, [...args, ...packages], { stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`${installer} could not install the tools; its own message is above.`);
}

/**
 * Keeps two commands started together from installing into one folder.
 * @param {string} path
 * @param {() => void} work
 */
function withLock(path, work) {
  mkdirSync(dirname(path), { recursive: true });
  for (;;) {
    try {
      writeFileSync(path, String(process.pid), { flag: 'wx' });
      break;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
      if (!holderIsAlive(path)) rmSync(path, { force: true });
    }
  }
  try {
    work();
  } finally {
    rmSync(path, { force: true });
  }
}

/**
 * @param {string} lockPath
 * @returns {boolean}
 */
function holderIsAlive(lockPath) {
  try {
    const pid = Number(readFileSync(lockPath, 'utf8'));
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}
