import { join } from 'node:path';
import { createInstrumenter } from 'istanbul-lib-instrument';

export const ROOT = join(import.meta.dirname, '../..');
export const COUNTED = join(ROOT, '{lambdas,cli,cdk}/**/*.ts');

const instrumenter = createInstrumenter({
  esModules: true,
  compact: false,
  parserPlugins: ['typescript'],
  coverageGlobalScope: 'globalThis',
  coverageGlobalScopeFunc: false,
});

/** TypeScript in and out, so that Jest and the bundles number the same counters, on the source's own lines. */
export function instrument(source, path) {
  return { code: instrumenter.instrumentSync(source, path), blank: instrumenter.lastFileCoverage() };
}
