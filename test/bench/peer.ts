// The kubectl handler of aws-cdk-lib, as a function of the sandbox.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { packageRoot } from '../../cli/package-root.ts';
import { DEFAULT_CLUSTER_NAME } from '../../cli/sandbox/index.ts';
import { toolchainBin } from '../../scripts/toolchain.mjs';
import type { Harness } from '../support/harness.ts';

const HANDLER = 'aws-cdk-lib/custom-resource-handlers/dist/aws-eks-v2/kubectl-handler';
const AWS_CLI = '@aws-cdk/asset-awscli-v1/lib/layer.zip';

/** Sends a request, by default a Create, and gives the time from the event to the handler's return. */
export type Peer = (
  type: 'KubernetesResource' | 'HelmChart',
  properties: object,
  requestType?: string,
) => Promise<number>;

export async function installPeer({ sandbox, lambda, run }: Harness): Promise<Peer> {
  const modules = join(packageRoot(), 'node_modules');
  const python = join(toolchainBin('checks'), 'python');
  const folder = sandbox.makeFolder();
  const codeFolder = join(folder, 'task');
  cpSync(join(modules, HANDLER), codeFolder, { recursive: true });
  for (const [name, content] of Object.entries(unzipSync(readFileSync(join(modules, AWS_CLI))))) {
    if (name.endsWith('/')) continue;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: 0o755 });
  }
  const aws = join(folder, 'awscli', 'aws');
  writeFileSync(aws, readFileSync(aws, 'utf8').replace(/^#!.*/, `#!${python}`));
  await run(python, ['-m', 'compileall', '-q', '-j', '0', folder]);

  lambda.define({
    name: 'peer',
    codeFolder,
    command: [python, join(import.meta.dirname, 'peer_runtime.py')],
    env: { PATH: [dirname(aws), sandbox.description.bin].join(delimiter), AWS_STS_REGIONAL_ENDPOINTS: 'regional' },
  });

  return async (type, properties, RequestType = 'Create') => {
    const startedAt = performance.now();
    const { payload, functionError } = await lambda.invoke('peer', {
      RequestType,
      ResourceType: `Custom::AWSCDK-EKS-${type}`,
      ResourceProperties: { ClusterName: DEFAULT_CLUSTER_NAME, ...properties },
    });
    if (functionError) throw new Error(`CDK's handler failed: ${payload}`);
    return performance.now() - startedAt;
  };
}
