// Starts the sandbox that the cluster tests share, unless CFN_KUBE_SANDBOX names the description of a running one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { toolchainBin } from '../../scripts/toolchain.mjs';

export default async function globalSetup() {
  // An installation blocks its process, which would time out the tests that run beside the one that asked for it.
  toolchainBin('checks');
  if (process.env.CFN_KUBE_SANDBOX) return;
  // In a process of its own, so that a busy test cannot hold up the simulator.
  const script = fileURLToPath(new URL('serve-sandbox.ts', import.meta.url));
  const owner = spawn(process.execPath, [script], { stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
  const exited = once(owner, 'exit');
  const [file] = await Promise.race([once(createInterface({ input: owner.stdout }), 'line'), exited]);
  if (typeof file !== 'string') throw new Error('The sandbox did not start; its own message is above');
  process.env.CFN_KUBE_SANDBOX = file;
  globalThis.stopSandbox = () => owner.kill() && exited;
}
