import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  DEFAULT_CLUSTER_NAME,
  defaultFunctions,
  type FunctionDefinition,
  type Sandbox,
} from '../../cli/sandbox/index.ts';
import { routeOf } from '../../lambdas/contract/routing.ts';
import { newStackId, type Properties, Resource, startCloudFormation, unique } from './cloudformation.ts';
import { type FaultHook, type FaultProxy, startFaultProxy } from './fault-proxy.ts';
import { playStack, type StackOptions } from './played-stack.ts';

export interface HarnessOptions extends Pick<FunctionDefinition, 'timeoutSeconds' | 'memoryMb' | 'env'> {
  concurrency?: number;
  /** In place of the four built bundles. */
  functions?: FunctionDefinition[];
  /** The `dist/lambdas` folder of another build, such as an earlier release. */
  bundles?: string;
}

export type Harness = Awaited<ReturnType<typeof createHarness>>;

/** Functions of its own, a CloudFormation to call them, and the administrator's tools. */
export async function createHarness(sandbox: Sandbox, options: HarnessOptions = {}) {
  const { concurrency, functions, bundles, ...overrides } = options;
  const { description, kube } = sandbox;
  const definitions = (functions ?? defaultFunctions(overrides)).map((definition) =>
    bundles ? { ...definition, codeFolder: resolve(bundles, definition.name) } : definition,
  );
  const aws = await sandbox.startAws({ concurrency, functions: definitions });
  const { lambda } = aws;
  const { stop: stopCloudFormation, ...cloudFormation } = await startCloudFormation(lambda);
  const proxies: FaultProxy[] = [];
  const home = sandbox.makeFolder();
  const stackId = newStackId();

  /** Resolves to standard output, and rejects with standard error. */
  const run = (program: string, args: string[], input?: string | Buffer) =>
    new Promise<string>((succeed, reject) => {
      const env = { HOME: home, TMPDIR: home, PATH: description.bin, KUBECONFIG: description.kubeconfigFile };
      const child = execFile(program, args, { env, maxBuffer: 2 ** 28 }, (error, stdout) =>
        error ? reject(error) : succeed(stdout),
      );
      child.stdin?.on('error', () => {}).end(input);
    });

  const redefine = (name: string, change: Partial<FunctionDefinition>) => {
    const before = lambda.definitionOf(name);
    lambda.define({ ...before, ...change, env: { ...before.env, ...change.env } });
  };

  /** Stores a kubeconfig, and gives the property that names it. */
  const storeKubeconfig = async (text = sandbox.kubeconfig()) => {
    const KubeConfigPath = `s3://kubeconfigs/${unique('config')}`;
    await sandbox.putKubeconfig(KubeConfigPath, { text });
    return { KubeConfigPath };
  };

  /** A Kubernetes type that names no cluster gets `ClusterName`. */
  const resource = (ResourceType = 'Custom::KubeManifest', ids: { logicalId?: string; stackId?: string } = {}) => {
    const LogicalResourceId = ids.logicalId ?? unique('Resource').replace('-', '');
    const complete = (properties: Properties) =>
      routeOf(ResourceType)?.runsIn === 'helpers' || 'KubeConfigPath' in properties
        ? properties
        : { ClusterName: DEFAULT_CLUSTER_NAME, ...properties };
    const identity = { ResourceType, LogicalResourceId, StackId: ids.stackId ?? stackId };
    return new Resource(identity, cloudFormation.send, complete);
  };

  return {
    ...cloudFormation,
    sandbox,
    aws,
    lambda,
    kube,
    stackId,
    run,
    redefine,
    storeKubeconfig,
    kubectl: (args: string[], input?: string | Buffer) => run(join(description.bin, 'kubectl'), args, input),
    helm: (args: string[], input?: string | Buffer) => run(join(description.bin, 'helm'), args, input),

    resource,

    /** A stack whose status the test plays. That of `stackId` is one that CloudFormation does not know. */
    stack: (stackOptions?: StackOptions) => playStack(aws, resource, stackOptions),

    /** The object at an API path, or undefined if there is none. */
    async get(path: string) {
      const { status, body } = await kube.request('GET', path);
      if (status === 404) return undefined;
      if (status !== 200) throw new Error(`GET ${path} gave ${status}`);
      return body;
    },

    async namespace(prefix = 'test') {
      const name = unique(prefix);
      await kube.call('POST', '/api/v1/namespaces', { metadata: { name } });
      return name;
    },

    /** Properties for a resource that may do anything in one namespace (or what `rules` say), and nothing outside. */
    async scopedAccess(namespace: string, rules: object[] = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]) {
      const name = unique('deployer');
      const metadata = { name };
      const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
      const rbac = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}`;
      await kube.call('POST', accounts, { metadata });
      await kube.call('POST', `${rbac}/roles`, { metadata, rules });
      await kube.call('POST', `${rbac}/rolebindings`, {
        metadata,
        roleRef: { kind: 'Role', name },
        subjects: [{ kind: 'ServiceAccount', name, namespace }],
      });
      const { status } = await kube.call<{ status: { token: string } }>('POST', `${accounts}/${name}/token`, {});
      const stored = await storeKubeconfig(sandbox.kubeconfig({ token: status.token, namespace }));
      return { ...stored, StateNamespace: namespace };
    },

    /** A proxy in front of the API server. A resource goes through it when it has the properties in `access`. */
    async proxyApi(hook?: FaultHook) {
      const { ca, certFile, keyFile, server } = description;
      const proxy = await startFaultProxy(server, hook, {
        ca,
        cert: readFileSync(certFile),
        key: readFileSync(keyFile),
      });
      const ClusterName = unique('proxied');
      aws.clusterOverrides.set(ClusterName, { endpoint: proxy.url });
      proxies.push(proxy);
      return Object.assign(proxy, { access: { ClusterName } });
    },

    /** From now on, every function of this harness reaches AWS through this proxy. */
    async proxyAws(hook?: FaultHook) {
      const proxy = await startFaultProxy(aws.url, hook);
      for (const { name } of definitions) redefine(name, { env: { AWS_ENDPOINT_URL: proxy.url } });
      proxies.push(proxy);
      return proxy;
    },

    /** All that one function, or every function, has logged. */
    logs: (name?: string) =>
      lambda.logs.flatMap(({ functionName, text }) => (!name || name === functionName ? [text] : [])).join('\n'),

    async stop() {
      await aws.stop();
      await Promise.all([stopCloudFormation(), ...proxies.map((proxy) => proxy.close())]);
    },
  };
}
