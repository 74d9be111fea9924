import { addClusterName } from '../cluster/cluster-names.ts';
import { jsonReply } from '../http.ts';
import { ACCOUNT_ID, type Aws, type AwsHandler, type SandboxDescription } from '../types.ts';

/** Any name leads to the sandbox. */
export function describeCluster(
  sandbox: SandboxDescription,
  { goneClusters, clusterOverrides }: Pick<Aws, 'goneClusters' | 'clusterOverrides'>,
): AwsHandler {
  return ({ operation, url, region }) => {
    if (operation !== 'DescribeCluster') return undefined;
    const name = decodeURIComponent(url.pathname.split('/')[2] ?? '');
    if (goneClusters.has(name)) {
      const message = `No cluster found for name: ${name}.`;
      return jsonReply(404, { message }, { 'x-amzn-errortype': 'ResourceNotFoundException' });
    }
    addClusterName(sandbox.folder, name);
    const { endpoint = sandbox.server, ca = sandbox.ca, status = 'ACTIVE' } = clusterOverrides.get(name) ?? {};
    const cluster = {
      name,
      arn: `arn:aws:eks:${region}:${ACCOUNT_ID}:cluster/${name}`,
      version: sandbox.kubernetesVersion,
      status,
      endpoint,
      certificateAuthority: { data: btoa(ca) },
      resourcesVpcConfig: { vpcId: 'vpc-0123456789abcdef0', clusterSecurityGroupId: 'sg-0123456789abcdef0' },
    };
    return jsonReply(200, { cluster });
  };
}
