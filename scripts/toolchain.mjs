// The pinned programs of the build and the tests. Plain JavaScript, since it runs before Node 24 is there.
import { join } from 'node:path';
import { installedBin } from '../toolchain/conda.mjs';
import { refuseUnsupportedSystem, runtimeBin, sandboxBin } from '../toolchain/programs.mjs';

const TOOLCHAINS = {
  /** Builds the wheel. */
  python: ['python=3.13', 'pip'],
  /** Needed by the tests alone. Its `helm` is Helm 3, for upgrade tests. */
  checks: [
    'kubernetes-helm=3.19.0',
    'crane=0.21.6',
    'cfn-lint=1.47.1',
    'aws-lambda-runtime-interface-emulator=1.34',
    'python=3.13',
  ],
};

/**
 * Returns the `bin` folder of a toolchain, installing it first when it is missing.
 * @param {'build' | 'sandbox' | keyof typeof TOOLCHAINS} name
 * @returns {string}
 */
export function toolchainBin(name) {
  if (name === 'build') return runtimeBin();
  if (name === 'sandbox') return sandboxBin();
  if (name === 'checks') refuseUnsupportedSystem();
  return installedBin(name, TOOLCHAINS[name]);
}

/**
 * The program and first arguments that run cfn-lint. conda-forge's launcher imports a module that cfn-lint has dropped,
 * so this calls the entry point that cfn-lint itself declares.
 * @returns {[string, ...string[]]}
 */
export function cfnLintCommand() {
  return [join(toolchainBin('checks'), 'python'), '-c', 'from cfnlint.runner import main; main()'];
}
