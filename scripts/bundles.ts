import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';

const FUNCTIONS = ['gateway', 'manifest', 'helm', 'helpers'];

const COMMON: BuildOptions = {
  absWorkingDir: join(import.meta.dirname, '..'),
  bundle: true,
  platform: 'node',
  format: 'esm',
  // The SDK's ES modules can be tree-shaken; its CommonJS build cannot.
  mainFields: ['module', 'main'],
  legalComments: 'none',
  logLevel: 'warning',
  // Bundled CommonJS libraries still call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
};

export async function buildLambdas(): Promise<void> {
  await Promise.all(
    FUNCTIONS.map((name) =>
      bundle({
        entryPoints: [`lambdas/handlers/${name}.ts`],
        outfile: `dist/lambdas/${name}/index.mjs`,
        target: 'node24',
        minify: true,
      }),
    ),
  );
}

export function buildCli(): Promise<void> {
  return bundle({ entryPoints: ['cli/main.ts'], outfile: 'dist/cli/main.mjs', target: 'node20' });
}

/** Files are renamed into place, so a running sandbox never loads half a bundle. */
async function bundle(options: BuildOptions): Promise<void> {
  const { outputFiles } = await build({ ...COMMON, ...options, write: false });
  for (const { path, contents, text } of outputFiles) {
    const partial = `${path}.${process.pid}`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(partial, contents, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    await rename(partial, path);
  }
}
