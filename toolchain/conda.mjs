// Installs programs from conda-forge. Plain JavaScript, since it runs before Node 24 is there.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/**
 * The `bin` folder of these packages, which are installed first if they are missing.
 * @param {string} name
 * @param {string[]} packages
 * @returns {string}
 */
export function installedBin(name, packages) {
  const { prefix, complete } = placeOf(name, packages);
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
 * @param {string} name
 * @param {string[]} packages
 * @returns {boolean}
 */
export function isInstalled(name, packages) {
  return existsSync(placeOf(name, packages).complete);
}

/**
 * @param {string} name
 * @param {string[]} packages
 */
function placeOf(name, packages) {
  const pin = createHash('sha256').update(packages.join()).digest('hex').slice(0, 8);
  const prefix = join(cacheFolder(), `${name}-${pin}`);
  return { prefix, complete: join(prefix, '.complete') };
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
