// What a new EKS cluster with one node group holds, as far as templates read, patch or adopt it.
import type { JsonObject } from '../../../lambdas/contract/json.ts';
import { ACCOUNT_ID, DEFAULT_CLUSTER_NAME, type KubeApi, REGION } from '../types.ts';

const REGISTRY = `602401143452.dkr.ecr.${REGION}.amazonaws.com`;
const NAMESPACE = 'kube-system';

const COREFILE = `.:53 {
    errors
    health {
        lameduck 5s
    }
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
    }
    prometheus :9153
    forward . /etc/resolv.conf
    cache 30
    loop
    reload
    loadbalance
}
`;

const NODE_MAPPING = `- groups:
  - system:bootstrappers
  - system:nodes
  rolearn: arn:aws:iam::${ACCOUNT_ID}:role/sandbox-nodes
  username: system:node:{{EC2PrivateDNSName}}
`;

const CNI_SETTINGS = {
  AWS_VPC_CNI_NODE_PORT_SUPPORT: 'true',
  AWS_VPC_ENI_MTU: '9001',
  AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'false',
  AWS_VPC_K8S_CNI_EXTERNALSNAT: 'false',
  AWS_VPC_K8S_CNI_LOGLEVEL: 'DEBUG',
  CLUSTER_NAME: DEFAULT_CLUSTER_NAME,
  ENABLE_POD_ENI: 'false',
  ENABLE_PREFIX_DELEGATION: 'false',
  WARM_ENI_TARGET: '1',
  WARM_PREFIX_TARGET: '1',
};

const DNS_PORTS = [
  { name: 'dns', port: 53, protocol: 'UDP' },
  { name: 'dns-tcp', port: 53, protocol: 'TCP' },
  { name: 'metrics', port: 9153, protocol: 'TCP' },
];

/** `version` is such as `1.34`. EKS applies these server-side, so a change to one of their fields meets its manager. */
export async function addEksObjects(kube: KubeApi, version: string): Promise<void> {
  const apply = (apiVersion: string, kind: string, name: string, { metadata = {}, ...content }: JsonObject) => {
    const namespace = kind === 'StorageClass' ? undefined : NAMESPACE;
    const collection = namespace ? `namespaces/${namespace}/${kind.toLowerCase()}s` : 'storageclasses';
    const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${collection}/${name}?fieldManager=eks`;
    const object = { apiVersion, kind, metadata: { name, namespace, ...(metadata as JsonObject) }, ...content };
    return kube.call('PATCH', path, object, 'application/apply-patch+yaml');
  };
  const dns = { 'k8s-app': 'kube-dns', 'eks.amazonaws.com/component': 'coredns' };
  await Promise.all([
    ...['coredns', 'aws-node', 'kube-proxy'].map((name) => apply('v1', 'ServiceAccount', name, {})),
    apply('v1', 'ConfigMap', 'aws-auth', { data: { mapRoles: NODE_MAPPING } }),
    apply('v1', 'ConfigMap', 'coredns', { metadata: { labels: dns }, data: { Corefile: COREFILE } }),
    apply('v1', 'Service', 'kube-dns', {
      metadata: { labels: { 'k8s-app': 'kube-dns', 'kubernetes.io/name': 'CoreDNS' } },
      spec: { clusterIP: '10.100.0.10', selector: { 'k8s-app': 'kube-dns' }, ports: DNS_PORTS },
    }),
    // Since 1.30 it is not the default class.
    apply('storage.k8s.io/v1', 'StorageClass', 'gp2', {
      provisioner: 'kubernetes.io/aws-ebs',
      parameters: { type: 'gp2', fsType: 'ext4' },
      volumeBindingMode: 'WaitForFirstConsumer',
    }),
  ]);
  await Promise.all([
    apply('apps/v1', 'Deployment', 'coredns', workload(dns, corednsPod(), { replicas: 2 })),
    apply('apps/v1', 'DaemonSet', 'aws-node', workload({ 'k8s-app': 'aws-node' }, awsNodePod())),
    apply('apps/v1', 'DaemonSet', 'kube-proxy', workload({ 'k8s-app': 'kube-proxy' }, kubeProxyPod(version))),
  ]);
}

function workload(labels: JsonObject, pod: JsonObject, more: JsonObject = {}): JsonObject {
  const template = { metadata: { labels }, spec: pod };
  return { metadata: { labels }, spec: { ...more, selector: { matchLabels: labels }, template } };
}

function corednsPod(): JsonObject {
  const container = {
    name: 'coredns',
    image: `${REGISTRY}/eks/coredns:v1.11.4-eksbuild.2`,
    args: ['-conf', '/etc/coredns/Corefile'],
    ports: DNS_PORTS.map(({ port, ...rest }) => ({ ...rest, containerPort: port })),
    resources: { limits: { memory: '170Mi' }, requests: { cpu: '100m', memory: '70Mi' } },
    volumeMounts: [{ name: 'config-volume', mountPath: '/etc/coredns', readOnly: true }],
  };
  return {
    serviceAccountName: 'coredns',
    priorityClassName: 'system-cluster-critical',
    dnsPolicy: 'Default',
    tolerations: [{ key: 'CriticalAddonsOnly', operator: 'Exists' }],
    containers: [container],
    volumes: [{ name: 'config-volume', configMap: { name: 'coredns' } }],
  };
}

function awsNodePod(): JsonObject {
  const env = (settings: JsonObject): JsonObject[] =>
    Object.entries(settings).map(([name, value]) => ({ name, value }));
  const init = { name: 'aws-vpc-cni-init', image: `${REGISTRY}/amazon-k8s-cni-init:v1.19.2-eksbuild.1` };
  return {
    ...onEveryNode('aws-node'),
    initContainers: [{ ...init, env: env({ DISABLE_TCP_EARLY_DEMUX: 'false' }) }],
    containers: [
      { name: 'aws-node', image: `${REGISTRY}/amazon-k8s-cni:v1.19.2-eksbuild.1`, env: env(CNI_SETTINGS) },
      { name: 'aws-eks-nodeagent', image: `${REGISTRY}/amazon/aws-network-policy-agent:v1.1.6-eksbuild.1` },
    ],
  };
}

function kubeProxyPod(version: string): JsonObject {
  const image = `${REGISTRY}/eks/kube-proxy:v${version}.0-minimal-eksbuild.2`;
  const env = [{ name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }];
  return {
    ...onEveryNode('kube-proxy'),
    containers: [{ name: 'kube-proxy', image, command: ['kube-proxy', '--v=2'], env }],
  };
}

function onEveryNode(serviceAccountName: string): JsonObject {
  const tolerations = [{ operator: 'Exists' }];
  return { serviceAccountName, hostNetwork: true, priorityClassName: 'system-node-critical', tolerations };
}
