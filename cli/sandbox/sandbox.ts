import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { V1Status, VersionInfo } from '@kubernetes/client-node';
import { send } from '../../lambdas/runtime/http.ts';
import { DEFAULT_KUBERNETES, functionsBin, kubernetesBin, sandboxBin } from '../../toolchain/programs.mjs';
import { startAws } from './aws/endpoint.ts';
import { encrypt, putObject } from './aws/storage.ts';
import { type Authority, type Certificate, createAuthority } from './cluster/certificates.ts';
import { addClusterName, clusterNames } from './cluster/cluster-names.ts';
import { startControlPlane } from './cluster/control-plane.ts';
import { startDaemon } from './cluster/daemon.ts';
import { type OwnCluster, relayTo } from './cluster/relay.ts';
import { identify, tokenWebhook } from './cluster/token-webhook.ts';
import { freePort, listen, respondWith } from './http.ts';
import { AdminApi } from './kube-api.ts';
import { kubeconfigText } from './kubeconfig.ts';
import { serveClusterNetwork } from './simulator/cluster-network.ts';
import { startSimulator } from './simulator/index.ts';
import { simulateOperators } from './simulator/operators.ts';
import {
  DEFAULT_CLUSTER_NAME,
  type OwnedSandbox,
  type Sandbox,
  type SandboxDescription,
  type SandboxOptions,
} from './types.ts';
import { Workspace } from './workspace.ts';

/** What one handle has started. It ends in reverse order. */
class Lifetime {
  readonly workspace = new Workspace();
  private readonly endings: (() => unknown)[] = [() => this.workspace.close()];
  private ended: Promise<void> | undefined;

  defer(ending: () => unknown): void {
    this.endings.unshift(ending);
  }

  end(): Promise<void> {
    this.ended ??= (async () => {
      for (const ending of this.endings) await ending();
    })();
    return this.ended;
  }
}

/** All of a sandbox but its cluster, which is to listen at `description.server` and to set the version there. */
interface Base {
  lifetime: Lifetime;
  sandbox: Sandbox;
  kube: AdminApi;
  authority: Authority;
  serving: Certificate;
}

export async function startSandbox(options: SandboxOptions = {}): Promise<OwnedSandbox> {
  const { signal, kubernetesVersion = DEFAULT_KUBERNETES } = options;
  const [bin, serverBin] = [sandboxBin(), kubernetesBin(kubernetesVersion)];
  return boot(bin, signal, async ({ lifetime, sandbox, kube, authority, serving }) => {
    const { description } = sandbox;
    const { folder } = description;
    description.kubernetesVersion = kubernetesVersion;
    const webhook = await listen(respondWith(tokenWebhook(() => clusterNames(folder))), serving);
    lifetime.defer(webhook.close);
    const clusterNetworkSocket = join(folder, 'net');
    lifetime.defer(await serveClusterNetwork(clusterNetworkSocket, kube, authority, serving));
    const addresses = { caFile: authority.certFile, tokenWebhookUrl: webhook.url, clusterNetworkSocket };
    const { workspace } = lifetime;
    const controlPlane = await startControlPlane({ workspace, description, kube, signal, serverBin, ...addresses });
    await startSimulator(kube);
    return { ...sandbox, ...controlPlane, simulateOperators: () => simulateOperators(kube) };
  });
}

/** The stand-ins for AWS alone. Every cluster name leads to the user's own cluster. */
export async function startSandboxOn(cluster: OwnCluster, signal?: AbortSignal): Promise<Sandbox> {
  return boot(functionsBin(), signal, async ({ lifetime, sandbox, kube, serving }) => {
    const { description } = sandbox;
    const admits = (token: string): boolean =>
      token === description.adminToken || identify(token, clusterNames(description.folder)) !== undefined;
    const relay = await listen(relayTo(cluster, admits), serving, Number(new URL(description.server).port));
    lifetime.defer(relay.close);
    const { status, body } = await kube.request<V1Status>('GET', '/api');
    if (status !== 200)
      throw new Error(`The cluster does not answer: ${body.message ?? status}. Check that kubectl reaches it`);
    const { major, minor } = await kube.call<VersionInfo>('GET', '/version');
    description.kubernetesVersion = `${major}.${Number.parseInt(minor, 10)}`;
    return sandbox;
  });
}

/** Uses a sandbox that another process owns. Stopping this handle leaves the cluster running. */
export async function attachSandbox(descriptionFile: string): Promise<Sandbox> {
  const description: SandboxDescription = JSON.parse(readFileSync(descriptionFile, 'utf8'));
  if (description.version !== 1) throw new Error(`${descriptionFile} does not describe a sandbox of this version`);
  const kube = new AdminApi(description);
  await kube.call('GET', '/version');
  return handleOf(description, kube, new Lifetime());
}

async function boot<T>(
  bin: string,
  signal: AbortSignal | undefined,
  addCluster: (base: Base) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const lifetime = new Lifetime();
  try {
    const motoPort = String(await freePort());
    const moto = startDaemon(lifetime.workspace, join(bin, 'moto_server'), ['-H', '127.0.0.1', '-p', motoPort], {
      AWS_EC2_METADATA_DISABLED: 'true',
      MOTO_EC2_LOAD_DEFAULT_AMIS: 'false',
    });
    const base = await baseOf(lifetime, bin, `http://127.0.0.1:${motoPort}`);
    const { description, descriptionFile } = base.sandbox;
    const sandbox = await addCluster(base);
    const motoProbe = { url: new URL('/moto-api/', description.motoUrl), timeoutMs: 30_000, peer: 'moto' };
    await moto.ready(() => send(motoProbe), signal);
    writeFileSync(descriptionFile, JSON.stringify(description, null, 2), { mode: 0o600 });
    signal?.throwIfAborted();
    return sandbox;
  } catch (error) {
    await lifetime.end();
    throw signal?.aborted ? signal.reason : error;
  }
}

async function baseOf(lifetime: Lifetime, bin: string, motoUrl: string): Promise<Base> {
  const { folder } = lifetime.workspace;
  const authority = await createAuthority(bin, folder);
  const serving = await authority.issue('IP:127.0.0.1,DNS:localhost');
  const description: SandboxDescription = {
    version: 1,
    pid: process.pid,
    folder,
    bin,
    kubernetesVersion: '',
    server: `https://127.0.0.1:${await freePort()}`,
    ca: authority.cert,
    certFile: serving.certFile,
    keyFile: serving.keyFile,
    adminToken: randomUUID(),
    kubeconfigFile: join(folder, 'kubeconfig'),
    motoUrl,
  };
  const kube = new AdminApi(description);
  const sandbox = handleOf(description, kube, lifetime);
  writeFileSync(description.kubeconfigFile, sandbox.kubeconfig({ token: description.adminToken }), { mode: 0o600 });
  addClusterName(folder, DEFAULT_CLUSTER_NAME);
  return { lifetime, sandbox, kube, authority, serving };
}

function handleOf(description: SandboxDescription, kube: AdminApi, lifetime: Lifetime): Sandbox {
  const { folder, motoUrl } = description;
  lifetime.defer(() => kube.close());
  const sandbox: Sandbox = {
    description,
    descriptionFile: join(folder, 'sandbox.json'),
    kube,
    async startAws(options = {}) {
      const aws = await startAws(description, lifetime.workspace, options);
      lifetime.defer(aws.stop);
      return aws;
    },
    addClusterName: (name) => addClusterName(folder, name),
    kubeconfig(options = {}) {
      if (options.clusterName) addClusterName(folder, options.clusterName);
      return kubeconfigText(description, options);
    },
    async putKubeconfig(s3Url, { kmsContext = 'EKSQuickStart', text = sandbox.kubeconfig() } = {}) {
      await sandbox.putObject(s3Url, await encrypt(motoUrl, text, kmsContext));
    },
    putObject: (s3Url, body) => putObject(motoUrl, s3Url, body),
    makeFolder: () => lifetime.workspace.makeFolder(),
    stop: () => lifetime.end(),
  };
  return sandbox;
}
