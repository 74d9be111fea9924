import { join } from 'node:path';
import { sandboxBin } from '../../../toolchain/programs.mjs';
import { packageRoot } from '../../package-root.ts';
import type { FunctionDefinition } from '../types.ts';

export const FUNCTION_NAMES = ['gateway', 'manifest', 'helm', 'helpers'];

/** The four built bundles, wired as the provider wires them. `overrides` apply to each. */
export function defaultFunctions(
  overrides: Partial<FunctionDefinition> = {},
  bin = sandboxBin(),
): FunctionDefinition[] {
  const define = (name: string, own: Partial<FunctionDefinition> = {}): FunctionDefinition => ({
    name,
    codeFolder: join(packageRoot(), 'dist', 'lambdas', name),
    retryAttempts: 1,
    ...own,
    ...overrides,
    env: { ...own.env, ...overrides.env },
  });
  return [
    define('gateway', { env: { MANIFEST_FUNCTION: 'manifest', HELM_FUNCTION: 'helm' }, onFailure: 'helpers' }),
    define('manifest'),
    define('helm', { env: { HELM_BIN: join(bin, 'helm') } }),
    define('helpers'),
  ];
}
