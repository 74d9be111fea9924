// The pinned programs that the command runs. The build and the tests use the same ones.
import { existsSync } from 'node:fs';
import { installedBin, isInstalled } from './conda.mjs';

export const HELM_VERSION = '4.2.0';

export const DEFAULT_KUBERNETES = '1.34';

/** The builds that the tests have run on. Any other version is left to conda-forge. */
const PINNED_KUBERNETES = ['1.30.3', '1.31.4', '1.32.3', '1.33.4'];

const RUNTIME = ['nodejs=24.16.0', `kubernetes-helm=${HELM_VERSION}`];
const MOTO = ['moto=5.1.22', 'flask=3.1.3', 'flask-cors=6.0.2'];
const SANDBOX = [...RUNTIME, 'etcd=3.4.16', 'kubernetes-server=1.34.3', 'kubernetes-client=1.34.3', ...MOTO];

/**
 * The `bin` folder with what the functions run on: Node and Helm.
 * @returns {string}
 */
export function runtimeBin() {
  return installedBin('build', RUNTIME);
}

/**
 * The `bin` folder with those, a control plane, kubectl and moto.
 * @returns {string}
 */
export function sandboxBin() {
  refuseUnsupportedSystem();
  return installedBin('sandbox', SANDBOX);
}

/**
 * The `bin` folder with what a run on the user's own cluster needs: Node, Helm and moto.
 * @returns {string}
 */
export function functionsBin() {
  if (process.platform === 'win32') throw new Error('The functions do not run on Windows. Use WSL');
  return isInstalled('sandbox', SANDBOX) ? sandboxBin() : installedBin('functions', [...RUNTIME, ...MOTO]);
}

/**
 * The `bin` folder with the API server and the controller manager of a version, such as `1.31` or `1.31.2`.
 * @param {string} version
 * @returns {string}
 */
export function kubernetesBin(version) {
  if (version === DEFAULT_KUBERNETES) return sandboxBin();
  if (!/^1\.\d+(\.\d+)?$/.test(version)) throw new Error(`"${version}" is not a Kubernetes version, such as 1.33`);
  const build = PINNED_KUBERNETES.find((candidate) => candidate.startsWith(`${version}.`)) ?? version;
  try {
    return installedBin('kubernetes', [`kubernetes-server=${build}`]);
  } catch (cause) {
    const remedy = `If conda-forge has no Kubernetes ${version}, give --context with such a cluster`;
    throw new Error(`${/** @type {Error} */ (cause).message} ${remedy}`, { cause });
  }
}

/** The sandbox's programs are builds for x86-64 Linux, which need glibc's loader. */
export function refuseUnsupportedSystem() {
  const { platform, arch } = process;
  const isLinux = platform === 'linux' && arch === 'x64';
  if (isLinux && existsSync('/lib64/ld-linux-x86-64.so.2')) return;
  const name = /** @type {Record<string, string>} */ ({ darwin: 'macOS', win32: 'Windows', linux: 'Linux' })[platform];
  throw new Error(
    `The sandbox runs only on Linux on x86-64 with glibc, and this is ${name ?? platform} on ${arch}` +
      `${isLinux ? ' without glibc' : ''}. Nothing was installed. Give --context with a cluster such as kind's, or use CI. ` +
      '"cfn-kube lint" and the other commands work here',
  );
}
