import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';
import { writeBundleNotices } from './notices.ts';

const ROOT = join(import.meta.dirname, '..');
export const FUNCTIONS = ['gateway', 'manifest', 'helm', 'helpers'];
const SDK_CLIENTS = join(ROOT, 'lambdas/aws/clients');

const COMMON: BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  format: 'esm',
  // The SDK's ES modules can be tree-shaken; its CommonJS build cannot.
  mainFields: ['module', 'main'],
  legalComments: 'none',
  logLevel: 'warning',
};

/** These load when one of their functions is first called, which on most starts is never. */
const SELDOM_USED = ['node:fs/promises', 'node:os', 'node:zlib'];

/** Importing one of Node's modules evaluates every lazy export that it has. For `node:http` that loads all of undici. */
const lazyBuiltIns: Plugin = {
  name: 'lazy-built-ins',
  setup(build) {
    build.onResolve({ filter: /^(node:)?[a-z_0-9/]+$/ }, ({ path }) =>
      isBuiltin(path) ? { path: path.replace(/^(node:)?/, 'node:'), namespace: 'built-in', sideEffects: false } : null,
    );
    build.onLoad({ filter: /./, namespace: 'built-in' }, ({ path }) => {
      const module = `process.getBuiltinModule(${JSON.stringify(path)})`;
      if (!SELDOM_USED.includes(path)) return { contents: `module.exports = ${module};` };
      const names = JSON.stringify(Object.keys(process.getBuiltinModule(path) ?? {}));
      const getter = `{ enumerable: true, get: () => ${module}[name] }`;
      return { contents: `for (const name of ${names}) Object.defineProperty(exports, name, ${getter});` };
    });
  },
};

/** The SDK loads this only in a browser. */
const withoutBowser: Plugin = {
  name: 'without-bowser',
  setup(build) {
    build.onResolve({ filter: /^bowser$/ }, ({ path }) => ({ path, namespace: 'unused' }));
    build.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

/** The SDK's table of partitions. Its package's index would bring half of the SDK's core along. */
const partitionAlone: Plugin = {
  name: 'partition-alone',
  setup(build) {
    const path = join(ROOT, 'node_modules/@aws-sdk/core/dist-es/submodules/client/util-endpoints/lib/aws/partition.js');
    build.onResolve({ filter: /^@aws-sdk\/util-endpoints$/ }, () => ({ path }));
  },
};

/** esbuild makes a chunk for each set of importers. If every lazy module imports the handler, all start-up code is one file. */
function oneStartChunk(handler: string): Plugin {
  return {
    name: 'one-start-chunk',
    setup(build) {
      build.onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir, kind }) =>
        kind === 'dynamic-import' ? { path: relative(ROOT, resolve(resolveDir, path)), namespace: 'lazy' } : null,
      );
      build.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
        contents: `import './${handler}'; export * from './${path}';`,
        resolveDir: ROOT,
      }));
    },
  };
}

export async function buildLambdas(plugins: Plugin[] = []): Promise<void> {
  await Promise.all(FUNCTIONS.map((name) => buildFunction(name, plugins)));
}

/** In chunks, so that a command does not wait for the libraries of the others to be parsed. */
export async function buildCli(plugins: Plugin[] = []): Promise<void> {
  const outdir = join(ROOT, 'dist/cli');
  const written = await bundle({
    entryPoints: ['cli/main.ts'],
    outdir,
    outExtension: { '.js': '.mjs' },
    splitting: true,
    target: 'node20',
    plugins,
    // Bundled CommonJS libraries still call require() for Node's own modules.
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  });
  await finish(outdir, [written]);
}

/**
 * One flat folder: `index.mjs`, and chunks that load on demand. The SDK's clients are bundled apart, since the request
 * signer on the start path would otherwise share a chunk with all of the SDK's core.
 */
async function buildFunction(name: string, plugins: Plugin[]): Promise<void> {
  const outdir = join(ROOT, 'dist/lambdas', name);
  const options: BuildOptions = {
    outdir,
    outExtension: { '.js': '.mjs' },
    splitting: true,
    target: 'node24',
    minify: true,
  };
  const clients: Record<string, string> = {};
  const clientsApart: Plugin = {
    name: 'clients-apart',
    setup(build) {
      build.onResolve({ filter: /\/clients\// }, ({ path, resolveDir, kind }) => {
        const file = resolve(resolveDir, path);
        if (kind !== 'dynamic-import' || dirname(file) !== SDK_CLIENTS) return null;
        const entry = `sdk-${basename(file, '.ts')}`;
        clients[entry] = file;
        return { path: `./${entry}.mjs`, external: true };
      });
    },
  };
  const entryPoints = { index: `lambdas/handlers/${name}.ts` };
  const forStart = [lazyBuiltIns, partitionAlone, clientsApart, oneStartChunk(entryPoints.index)];
  const written = await bundle({ ...options, entryPoints, plugins: [...forStart, ...plugins] });
  // Sorted, since imports are resolved in no fixed order, and the same source must give the same files.
  const sorted = Object.fromEntries(Object.entries(clients).sort());
  await finish(outdir, [
    written,
    await bundle({ ...options, entryPoints: sorted, plugins: [lazyBuiltIns, withoutBowser] }),
  ]);
}

async function finish(outdir: string, metafiles: Metafile[]): Promise<void> {
  const written = metafiles.flatMap(({ outputs }) => Object.keys(outputs).map((path) => resolve(ROOT, path)));
  await Promise.all([removeStale(outdir, written), writeBundleNotices(outdir, metafiles)]);
}

/** A chunk is named by its content, so those of earlier builds would pile up. */
async function removeStale(outdir: string, written: string[]): Promise<void> {
  const stale = (await readdir(outdir)).filter(
    (file) => file.endsWith('.mjs') && !written.includes(join(outdir, file)),
  );
  await Promise.all(stale.map((file) => rm(join(outdir, file), { force: true })));
}

/** The files are renamed into place, so a running sandbox never loads half of one. */
async function bundle(options: BuildOptions): Promise<Metafile> {
  const { outputFiles, metafile } = await build({ ...COMMON, ...options, write: false, metafile: true });
  for (const { path, contents, text } of outputFiles) {
    const partial = `${path}.${process.pid}`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(partial, contents, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    await rename(partial, path);
  }
  return metafile;
}
