// Writes dist/cdk: one CommonJS bundle, which ES modules import too, so that an app never holds two copies.
import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { writeBundleNotices } from './notices.ts';

const root = join(import.meta.dirname, '..');

/** jsii finds an object's class by this mark, which its own compiler would add to each. */
const JSII_MARKS = `for (const [name, type] of Object.entries(module.exports)) {
  type[Symbol.for('jsii.rtti')] = { fqn: '${manifest.name}.' + name, version: '${manifest.version}' };
}`;

export async function buildConstructs(): Promise<void> {
  await mkdir(join(root, 'dist/cdk'), { recursive: true });
  await Promise.all([
    writeFile(join(root, 'dist/cdk/package.json'), '{ "type": "commonjs" }\n'),
    build({
      absWorkingDir: root,
      entryPoints: ['cdk/index.ts'],
      outfile: 'dist/cdk/index.js',
      bundle: true,
      platform: 'node',
      format: 'cjs',
      target: 'node20',
      external: ['aws-cdk-lib', 'constructs'],
      define: { 'import.meta.dirname': '__dirname' },
      footer: { js: JSII_MARKS },
      logLevel: 'warning',
      metafile: true,
    }).then(({ metafile }) => writeBundleNotices(join(root, 'dist/cdk'), [metafile])),
    promisify(execFile)(join(root, 'node_modules/.bin/tsc'), ['--project', 'scripts/tsconfig.declarations.json'], {
      cwd: root,
    }),
  ]);
}
