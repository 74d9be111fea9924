// The real kubectl as an oracle. `label --local` reads and prints objects without any cluster.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toolchainBin } from '../../../../scripts/toolchain.mjs';

/** What kubectl prints for these files. It skips one that it cannot read, and goes on. */
export async function kubectlPrints(files, output) {
  const folder = await mkdtemp(join(tmpdir(), 'cfn-kube-oracle-'));
  // A dead end of our own, so that kubectl can never fall back to a real server.
  const server = createServer((_request, response) => response.writeHead(404).end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    for (const [index, file] of files.entries()) {
      await writeFile(join(folder, `${String(index).padStart(6, '0')}.yaml`), file);
    }
    const args = ['label', '--local', '-f', folder, 'read=yes', '-o', output];
    const options = { env: { HOME: folder }, maxBuffer: 2 ** 28 };
    return await new Promise((resolve) => {
      execFile(
        join(toolchainBin('sandbox'), 'kubectl'),
        [...args, `--server=http://127.0.0.1:${server.address().port}`],
        options,
        (error, stdout, stderr) => resolve({ ok: !error, stdout, stderr }),
      );
    });
  } finally {
    server.close();
    await rm(folder, { recursive: true });
  }
}
