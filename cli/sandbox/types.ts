import type { IncomingHttpHeaders } from 'node:http';

export const REGION = 'us-east-1';
export const ACCOUNT_ID = '123456789012';
/** The one secret that goes with every access key. */
export const SECRET_KEY = 'sandbox-secret-key';
export const DEFAULT_CLUSTER_NAME = 'sandbox';

/** All that another process needs to attach. */
export interface SandboxDescription {
  version: 1;
  /** The process that owns the sandbox. */
  pid: number;
  folder: string;
  /** Holds node, helm and kubectl. */
  bin: string;
  /** Such as `1.34`. */
  kubernetesVersion: string;
  /** The API server's URL. */
  server: string;
  /** PEM. The API server's certificate and key, valid for 127.0.0.1, are files. */
  ca: string;
  certFile: string;
  keyFile: string;
  adminToken: string;
  /** A plain kubeconfig for the administrator. */
  kubeconfigFile: string;
  motoUrl: string;
}

export interface SandboxOptions {
  /** Any that conda-forge has, such as `1.33`. */
  kubernetesVersion?: string;
  /** Aborting ends the start-up and cleans up. */
  signal?: AbortSignal;
}

/** A running cluster and moto. */
export interface Sandbox {
  description: SandboxDescription;
  /** Give this to `attachSandbox`. */
  descriptionFile: string;
  kube: KubeApi;
  /** Starts an AWS endpoint with functions of its own, in this process. S3, KMS and the cluster are shared. */
  startAws(options?: AwsOptions): Promise<Aws>;
  /** An EKS token signs its cluster's name without carrying it. Names given to DescribeCluster are known already. */
  addClusterName(name: string): void;
  /** Kubeconfig text. By default it signs EKS tokens, as one written by `aws eks update-kubeconfig` does. */
  kubeconfig(options?: KubeconfigOptions): string;
  /** Encrypts a kubeconfig (by default `kubeconfig()`) and stores it at an `s3://` path. */
  putKubeconfig(s3Url: string, options?: { kmsContext?: string; text?: string }): Promise<void>;
  /** Makes the bucket if it is missing. */
  putObject(s3Url: string, body: string | Uint8Array): Promise<void>;
  /** A new folder that goes with the sandbox. */
  makeFolder(): string;
  /** Stops all that this handle started. Safe to call twice. */
  stop(): Promise<void>;
}

export interface OwnedSandbox extends Sandbox {
  /** From now on, custom objects are given a ready status. Without this, whoever uses the sandbox sets it. */
  simulateOperators(): void;
  /** Kills the API server, and after `downMs` starts it on the same port. */
  restartApiServer(downMs?: number): Promise<void>;
  /** Starts the API server and the controller manager of that version on the same etcd. */
  upgradeKubernetes(version: string): Promise<void>;
}

export interface KubeconfigOptions {
  server?: string;
  /** A bearer token in place of the `exec` stanza. */
  token?: string;
  clusterName?: string;
  namespace?: string;
}

/** Raw JSON, as the administrator. */
export interface KubeApi {
  /** Any status is a reply. PATCH is a merge patch unless `contentType` says otherwise. */
  request<T = unknown>(
    method: string,
    path: string,
    body?: unknown,
    contentType?: string,
  ): Promise<{ status: number; body: T }>;
  /** Throws unless the status is 2xx. */
  call<T = unknown>(method: string, path: string, body?: unknown, contentType?: string): Promise<T>;
}

export interface AwsOptions {
  /** By default `defaultFunctions()`: gateway, manifest, helm and helpers. */
  functions?: FunctionDefinition[];
  /** How many invocations may run at once, over all functions. By default there is no limit. */
  concurrency?: number;
  onLog?: (line: LogLine) => void;
}

export interface Aws {
  /** The value for AWS_ENDPOINT_URL. */
  url: string;
  /** Endpoint, region and dummy credentials for a child process. */
  env: Record<string, string>;
  /** For the constructor of an SDK client. */
  clientConfig: { endpoint: string; region: string; credentials: { accessKeyId: string; secretAccessKey: string } };
  lambda: Lambda;
  /** EKS says "not found" for these names. */
  goneClusters: Set<string>;
  /** DescribeCluster gives these for a name, in place of the sandbox's own. */
  clusterOverrides: Map<string, { endpoint?: string; ca?: string; status?: string }>;
  /** DescribeStacks and ListStackResources answer from this, by stack id. */
  stacks: Map<string, StackDescription>;
  /** Serves calls signed for `service`, such as `cloudformation`. What the handler leaves undefined goes on as before. */
  serve(service: string, handler: AwsHandler): void;
  /** Sees each call before it is served. Returns the way to stop. */
  observe(observer: (call: AwsCall) => void): () => void;
  stop(): Promise<void>;
}

export interface StackDescription {
  status: string;
  reason?: string;
  /** ISO times. The second is when the latest update began; a stack that was never updated has none. */
  creationTime?: string;
  lastUpdatedTime?: string;
  disableRollback?: boolean;
  /** Only a nested stack has these two. */
  rootId?: string;
  parentId?: string;
  resources?: ResourceSummary[];
  parameters?: { name: string; value: string; resolved?: string }[];
  outputs?: Record<string, string>;
}

export interface ResourceSummary {
  logicalId: string;
  type: string;
  status: string;
  /** When it got that status. */
  time?: string;
  reason?: string;
  physicalId?: string;
}

export interface AwsCall {
  /** The signing name, such as `s3`; empty for an unsigned call. */
  service: string;
  region: string;
  accessKeyId: string;
  /** The API's name for it, such as `GetObject`, `Decrypt`, `Invoke` or `DescribeCluster`. */
  operation: string;
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface HttpReply {
  status: number;
  headers?: IncomingHttpHeaders;
  body?: string | Uint8Array;
}

export type AwsHandler = (call: AwsCall) => Promise<HttpReply | undefined> | HttpReply | undefined;

export interface FunctionDefinition {
  name: string;
  codeFolder: string;
  /** By default `index.handler`. */
  handler?: string;
  /** Wins over what Lambda sets. */
  env?: Record<string, string>;
  /** By default 900. */
  timeoutSeconds?: number;
  /** Bounds the JavaScript heap. By default 1024. */
  memoryMb?: number;
  /** What `AwsCall.accessKeyId` shows for this function. Letters and digits; by default made from the name. */
  accessKeyId?: string;
  /** Retries of an Event invocation after an error. By default 2, as on Lambda. */
  retryAttempts?: number;
  /** The function, by name or ARN, that hears of an Event invocation that failed for good. */
  onFailure?: string;
  /** A runtime other than Node. It speaks the protocol of `lambda/bootstrap.ts`. */
  command?: string[];
}

export interface InvokeResult {
  /** JSON text. */
  payload: string;
  functionError?: 'Unhandled';
}

export interface Invocation {
  functionName: string;
  requestId: string;
  /** JSON text. */
  event: string;
  cold: boolean;
  /** The process, which leads its own group, and its /tmp. */
  pid: number;
  tmpFolder: string;
  startedAt: number;
  /** These three are set when it ends. */
  endedAt?: number;
  result?: InvokeResult;
  maxMemoryMb?: number;
}

export interface LogLine {
  functionName: string;
  requestId: string;
  text: string;
}

/** Functions are given by name or ARN. */
export interface Lambda {
  /** Adds a function, or replaces one for later invocations. */
  define(definition: FunctionDefinition): void;
  definitionOf(name: string): FunctionDefinition;
  arnOf(name: string): string;
  /** Rejects with a `LambdaRefusal` when throttled, Inactive, unknown or too large. */
  invoke(name: string, event: unknown): Promise<InvokeResult>;
  /** Queues the event, as CloudFormation does. It waits out throttling. */
  invokeAsync(name: string, event: unknown): void;
  /** The next invocation is refused, and starts a wake-up that takes `wakeMs`. */
  deactivate(name: string, wakeMs?: number): void;
  /** SIGKILL for the function's running invocations and their children. Returns how many there were. */
  kill(name: string): number;
  /** Ends the idle environments, so that the next invocations are cold. */
  cool(): Promise<void>;
  /** Resolves when nothing is running or queued; with `about`, nothing whose event holds one of these texts. */
  idle(about?: string[]): Promise<void>;
  readonly invocations: Invocation[];
  readonly logs: LogLine[];
}
