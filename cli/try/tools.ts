import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { messageOf } from '../../lambdas/runtime/errors.ts';
import type { Sandbox } from '../sandbox/types.ts';

const LONGEST_MESSAGE = 2000;

/** Runs the sandbox's own helm or kubectl, with none of the user's settings. `subject` is for the message. */
export function runTool(
  sandbox: Sandbox,
  tool: 'helm' | 'kubectl',
  args: string[],
  { input, subject }: { input?: string; subject: string },
): Promise<void> {
  const { bin, kubeconfigFile } = sandbox.description;
  const options = {
    env: { HOME: sandbox.makeFolder(), KUBECONFIG: kubeconfigFile },
    timeout: 300_000,
    maxBuffer: 2 ** 26,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(join(bin, tool), args, options, (error, _stdout, stderr) => {
      if (!error) return resolve();
      const said = stderr.replace(/^Warning: .*\n/gm, '').replace(/^Error: /, '') || messageOf(error);
      reject(new Error(`${tool} ${args[0]} failed for ${subject}: ${said.slice(0, LONGEST_MESSAGE)}`));
    });
    // A tool that ends early closes its input, and says why by itself.
    child.stdin?.on('error', () => {}).end(input);
  });
}
