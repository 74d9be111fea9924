import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { send } from '../../../lambdas/runtime/http.ts';
import { kubernetesBin } from '../../../toolchain/programs.mjs';
import { freePort } from '../http.ts';
import { kubeconfigText } from '../kubeconfig.ts';
import type { KubeApi, SandboxDescription } from '../types.ts';
import type { Workspace } from '../workspace.ts';
import { type Daemon, startDaemon } from './daemon.ts';

export interface ControlPlaneSetup {
  workspace: Workspace;
  description: SandboxDescription;
  kube: KubeApi;
  /** Holds the API server and the controller manager, in the chosen version. */
  serverBin: string;
  caFile: string;
  tokenWebhookUrl: string;
  /** Where the API server sends all that is meant for a pod or a node. */
  clusterNetworkSocket: string;
  signal?: AbortSignal;
}

export interface ControlPlane {
  restartApiServer(downMs?: number): Promise<void>;
  upgradeKubernetes(version: string): Promise<void>;
}

// These need a real kubelet or cloud, and would undo the simulator's work.
const CONTROLLERS_LEFT_OUT = ['nodelifecycle', 'attachdetach', 'nodeipam', 'horizontalpodautoscaling', 'ttl'];
// Fewer collections make for a quicker start.
const GO_ENV = { GOGC: '300' };

export async function startControlPlane(setup: ControlPlaneSetup): Promise<ControlPlane> {
  const { workspace, description, kube, signal } = setup;
  let { serverBin } = setup;
  const start = (name: string, flags: Record<string, string | number | boolean>, env = {}): Daemon => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const bin = name === 'etcd' ? description.bin : serverBin;
    return startDaemon(workspace, join(bin, name), args, { ...GO_ENV, ...env });
  };
  const isServed = async (path: string): Promise<boolean> => (await kube.request('GET', path)).status === 200;

  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  await start('etcd', {
    'data-dir': join(workspace.folder, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
    'heartbeat-interval': 20,
    'election-timeout': 100,
    'unsafe-no-fsync': true,
  }).ready(() => send({ url: new URL('/version', etcdUrl), timeoutMs: 5000, peer: 'etcd' }), signal);

  const flags = { ...apiServerFlags(setup), 'etcd-servers': etcdUrl };
  // A webhook with no caBundle is checked against the system's roots: those are the sandbox's authority alone.
  const startApiServer = (): Daemon => start('kube-apiserver', flags, { SSL_CERT_FILE: setup.caFile });
  let apiServer = startApiServer();
  await apiServer.ready(() => isServed('/readyz'), signal);

  const startControllers = (): Daemon =>
    start('kube-controller-manager', {
      kubeconfig: description.kubeconfigFile,
      controllers: ['*', ...CONTROLLERS_LEFT_OUT.map((name) => `-${name}`)].join(),
      'root-ca-file': setup.caFile,
      'service-account-private-key-file': join(workspace.folder, 'service-account.key'),
      'leader-elect': false,
      'secure-port': 0,
      'kube-api-qps': 1000,
      'kube-api-burst': 2000,
    });
  let controllers = startControllers();
  await controllers.ready(() => isServed('/api/v1/namespaces/default/serviceaccounts/default'), signal);

  const restartApiServer = async (downMs = 0): Promise<void> => {
    await apiServer.kill();
    await sleep(downMs);
    apiServer = startApiServer();
    await apiServer.ready(() => isServed('/readyz'));
  };
  return {
    restartApiServer,
    async upgradeKubernetes(version) {
      serverBin = kubernetesBin(version);
      await controllers.kill();
      await restartApiServer();
      controllers = startControllers();
      description.kubernetesVersion = version;
    },
  };
}

function apiServerFlags(setup: ControlPlaneSetup): Record<string, string | boolean> {
  const { description } = setup;
  const write = (name: string, content: string | Buffer): string => {
    const file = join(setup.workspace.folder, name);
    writeFileSync(file, content);
    return file;
  };
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = write('service-account.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  const connection = { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: setup.clusterNetworkSocket } } };
  const egress = {
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [{ name: 'cluster', connection }],
  };
  const webhook = kubeconfigText(description, { server: setup.tokenWebhookUrl, token: 'unused' });
  return {
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': new URL(description.server).port,
    'endpoint-reconciler-type': 'none',
    'tls-cert-file': description.certFile,
    'tls-private-key-file': description.keyFile,
    'authorization-mode': 'RBAC',
    'token-auth-file': write('tokens.csv', `${description.adminToken},admin,admin,system:masters\n`),
    'authentication-token-webhook-config-file': write('token-webhook.yaml', webhook),
    'authentication-token-webhook-version': 'v1',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
    'service-cluster-ip-range': '10.100.0.0/16',
    'egress-selector-config-file': write('egress.json', JSON.stringify(egress)),
    'disable-admission-plugins': 'TaintNodesByCondition',
    'allow-privileged': true,
    profiling: false,
  };
}
