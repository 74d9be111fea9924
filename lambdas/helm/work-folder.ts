import {
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  realpathSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PREFIX = 'cfn-kube-helm-';

/** Helm's home for one run. File names are ours alone: none comes from a template or a chart. */
export class WorkFolder {
  readonly path: string;
  readonly #descriptors: number[] = [];

  constructor() {
    removeAbandonedFolders();
    this.path = mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
  }

  write(name: 'chart.tgz', content: Uint8Array): string {
    const path = join(this.path, name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  /** On Linux the file has no name, so it vanishes with this process even if that is killed. */
  writeSecret(name: 'kubeconfig', content: string): string {
    const path = join(this.path, name);
    const descriptor = openSync(path, 'wx+', 0o600);
    this.#descriptors.push(descriptor);
    const isNameless = existsSync(`/proc/self/fd/${descriptor}`);
    if (isNameless) unlinkSync(path);
    writeFileSync(descriptor, content);
    return isNameless ? `${realpathSync('/proc/self')}/fd/${descriptor}` : path;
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
