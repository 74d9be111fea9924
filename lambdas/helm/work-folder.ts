import {
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const PREFIX = 'cfn-kube-helm-';

/** Only under `signed/` does a name come from a chart, and the caller has checked that. */
type FileName = 'chart.tgz' | 'keyring.gpg' | `signed/${string}` | 'relay.cjs' | 'plugins/relay/plugin.yaml';

/** Helm's home for one run. */
export class WorkFolder {
  readonly path: string;
  readonly #descriptors: number[] = [];

  constructor() {
    removeAbandonedFolders();
    this.path = mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
  }

  write(name: FileName, content: Uint8Array | string): string {
    const path = join(this.path, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  /**
   * A file for a child to inherit as its descriptor `slot`, and the path by which the child opens it. On Linux it has no
   * name, so it vanishes with this process even if that is killed. Lambda has no /dev/fd, and may not let a child look
   * into its parent's /proc.
   */
  writeSecret(name: 'kubeconfig', content: string, slot: number): { descriptor: number; path: string } {
    const path = join(this.path, name);
    const descriptor = openSync(path, 'wx+', 0o600);
    this.#descriptors.push(descriptor);
    const isNameless = existsSync(`/proc/self/fd/${descriptor}`);
    if (isNameless) unlinkSync(path);
    writeFileSync(descriptor, content);
    return { descriptor, path: isNameless ? `/proc/self/fd/${slot}` : path };
  }

  remove(): void {
    for (const descriptor of this.#descriptors.splice(0)) closeSync(descriptor);
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Lambda keeps /tmp when it replaces a process that crashed or timed out. */
function removeAbandonedFolders(): void {
  for (const name of readdirSync(tmpdir())) {
    const owner = name.startsWith(PREFIX) ? Number.parseInt(name.slice(PREFIX.length), 10) : 0;
    if (owner > 0 && !isRunning(owner)) rmSync(join(tmpdir(), name), { recursive: true, force: true });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
