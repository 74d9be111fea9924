import { stringify } from 'yaml';
import { DEFAULT_CLUSTER_NAME, type KubeconfigOptions, REGION, type SandboxDescription } from './types.ts';

export function kubeconfigText(
  cluster: Pick<SandboxDescription, 'server' | 'ca'>,
  { server = cluster.server, token, clusterName: name = DEFAULT_CLUSTER_NAME, namespace }: KubeconfigOptions,
): string {
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1beta1',
    command: 'aws',
    args: ['--region', REGION, 'eks', 'get-token', '--cluster-name', name, '--output', 'json'],
  };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(cluster.ca) } }],
    users: [{ name, user: token ? { token } : { exec } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  };
  return stringify(config, { version: '1.1' });
}
