// Helm wants a program as its post-renderer. Ours only relays: it sends the rendered text to this process over an
// inherited socket, and prints the answer. So patches and their secrets reach no disk and no command line.
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import { devNull } from 'node:os';
import { delimiter, join } from 'node:path';
import type { WorkFolder } from '../work-folder.ts';

/** From all that a chart rendered, as YAML, to what Helm is to store and apply. */
export type PostRenderer = (rendered: string) => Promise<string>;

const NAME = 'cfn-kube-post-render';

/** An empty answer is a refusal. The first line feed tells an empty chart from a run that never rendered. */
const script = (slot: number): string => `
const socket = new (require('node:net').Socket)({ fd: ${slot}, allowHalfOpen: true });
process.exitCode = 1;
socket.write('\\n');
socket.once('data', () => { process.exitCode = 0; });
process.stdin.pipe(socket).pipe(process.stdout);
`;

const PLUGIN = JSON.stringify({
  apiVersion: 'v1',
  type: 'postrenderer/v1',
  name: NAME,
  version: '1.0.0',
  runtime: 'subprocess',
  runtimeConfig: { platformCommand: [{ command: NAME }] },
});

/**
 * Sets up the relay, which expects the socket as its descriptor `slot`. One name serves both: Helm 4 takes it for a
 * plugin, and Helm 3 for a program on the PATH. That program is the function's own Node.
 */
export function installRelay(folder: WorkFolder, slot: number): { flags: string[]; environment: NodeJS.ProcessEnv } {
  symlinkSync(process.execPath, join(folder.path, NAME));
  folder.write('plugins/relay/plugin.yaml', PLUGIN);
  folder.write('relay.cjs', script(slot));
  return {
    flags: [`--post-renderer=${NAME}`, '--post-renderer-args=relay.cjs'],
    environment: {
      PATH: [folder.path, process.env.PATH].filter(Boolean).join(delimiter),
      // Node does not start if it may not read OpenSSL's configuration, for which the relay has no use.
      OPENSSL_CONF: devNull,
      HELM_PLUGINS: join(folder.path, 'plugins'),
    },
  };
}

/** Answers the relay, if Helm comes to run it. What `postRender` throws fails Helm before it writes, and is thrown on. */
export async function answerRelay(socket: Socket, postRender: PostRenderer): Promise<void> {
  const chunks: Buffer[] = [];
  socket.allowHalfOpen = true;
  // The other end may be gone at any time. Helm's exit status says why.
  socket.on('error', () => {}).on('data', (chunk: Buffer) => chunks.push(chunk));
  await Promise.race([once(socket, 'end'), once(socket, 'close')]).catch(() => {});
  try {
    if (chunks.length > 0) socket.write(await postRender(Buffer.concat(chunks).toString('utf8', 1)));
  } finally {
    socket.end();
  }
}
