import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toolchainBin } from '../../../scripts/toolchain.mjs';
import type { FunctionDefinition } from '../types.ts';

/** The four built bundles, wired as the provider wires them. `overrides` apply to each. */
export function defaultFunctions(overrides: Partial<FunctionDefinition> = {}): FunctionDefinition[] {
  const define = (name: string, own: Partial<FunctionDefinition> = {}): FunctionDefinition => ({
    name,
    codeFolder: join(packageRoot(), 'dist', 'lambdas', name),
    retryAttempts: 0,
    ...own,
    ...overrides,
    env: { ...own.env, ...overrides.env },
  });
  return [
    define('gateway', { env: { MANIFEST_FUNCTION: 'manifest', HELM_FUNCTION: 'helm' }, onFailure: 'helpers' }),
    define('manifest'),
    define('helm', { env: { HELM_BIN: join(toolchainBin('sandbox'), 'helm') } }),
    define('helpers'),
  ];
}

/** Found by walking up, since this code runs both from its source and from the CLI's bundle. */
function packageRoot(folder = dirname(fileURLToPath(import.meta.url))): string {
  return existsSync(join(folder, 'package.json')) || folder === dirname(folder) ? folder : packageRoot(dirname(folder));
}
