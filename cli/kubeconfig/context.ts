// One context of the user's own kubeconfig. client-node's KubeConfig picks it, and gives its credentials and TLS settings.
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
// The package's index would bring in every generated model.
import { bufferFromFileOrString, KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { type Cluster, exportUser, type User } from '@kubernetes/client-node/dist/config_types.js';
import { isJsonObject, type JsonObject, stringifyJson } from '../../lambdas/contract/json.ts';
import type { Connection } from '../../lambdas/kube/client/connection.ts';
import { mapsAt, textAt, valueAt } from '../../lambdas/kube/fields.ts';
import { readYaml } from '../../lambdas/kube/parsing/yaml/read.ts';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';
import { didYouMean } from '../template/suggest.ts';
import { type KubeconfigFile, readKubeconfig } from './file.ts';

/** kubectl knows `as-groups`, and KubeConfig does not. */
type UserWithGroups = User & { groups?: string[] };

export class KubeContext {
  readonly name: string;
  readonly #config = new KubeConfig();
  readonly #cluster: Cluster;
  readonly #user: UserWithGroups;
  readonly #namespace: string | undefined;

  /** From the files that KUBECONFIG lists, or else from ~/.kube/config. */
  static async fromEnvironment(name: string | undefined): Promise<KubeContext> {
    const paths = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter).filter(Boolean);
    const found = paths.filter((path) => existsSync(path));
    if (found.length === 0) {
      throw new Failure(
        `There is no kubeconfig at ${paths.join(' or ')}. Set KUBECONFIG, or run aws eks update-kubeconfig`,
      );
    }
    return new KubeContext(await Promise.all(found.map(readKubeconfig)), name);
  }

  /** As in kubectl, the first file that has a name, or a current context, wins. KubeConfig's own merge lets the last. */
  constructor(files: KubeconfigFile[], name: string | undefined) {
    const parts = files.map(load);
    const config = this.#config;
    this.name = name ?? parts.find(({ currentContext }) => currentContext)?.currentContext ?? '';
    config.loadFromOptions({
      clusters: parts.flatMap(({ clusters }) => clusters),
      users: parts.flatMap(({ users }) => users),
      contexts: parts.flatMap(({ contexts }) => contexts),
      currentContext: this.name,
    });
    const invalid = (problem: string): Failure =>
      new Failure(`The kubeconfig ${files.map(({ source }) => source).join(', ')} ${problem}`);
    const context = config.getContextObject(this.name);
    if (!context) {
      const names = [...new Set(config.contexts.map((one) => one.name))];
      const missing = this.name ? `context "${this.name}"${didYouMean(this.name, names)}` : 'current context';
      throw invalid(`has no ${missing}. Pass --context with one of: ${names.join(', ') || '(it has none)'}`);
    }
    const [cluster, user] = [config.getCurrentCluster(), config.getCurrentUser()];
    if (!cluster) throw invalid(`has no server for the cluster "${context.cluster}"`);
    if (!user && context.user) throw invalid(`has no user "${context.user}"`);
    this.#cluster = cluster;
    this.#user = user ?? { name: 'anonymous' };
    this.#namespace = context.namespace;
    // Without a user, KubeConfig would not apply the cluster's certificate authority either.
    config.loadFromClusterAndUser(this.#cluster, this.#user);
  }

  get server(): string {
    return this.#cluster.server;
  }

  get proxyUrl(): string | undefined {
    return this.#cluster.proxyUrl;
  }

  /** Runs the context's exec plugin, if it has one. */
  async connect(): Promise<Connection> {
    const { server, proxyUrl } = this.#cluster;
    const { impersonateUser, groups = [], exec } = this.#user;
    if (proxyUrl?.startsWith('socks')) throw new Failure(`The context ${this.name} has a SOCKS proxy. Use an HTTP one`);
    const options: RequestOptions = {};
    await this.#config.applyToHTTPSOptions(options).catch((error) => {
      // The parser's message would quote the plugin's output, which may be a token.
      const isGarbled = error instanceof SyntaxError || error instanceof TypeError;
      const isMissing = error.code === 'ENOENT' && error.path === exec?.command;
      const ofPlugin = isMissing
        ? 'it is not installed, or not on your PATH'
        : isGarbled && 'it printed no ExecCredential';
      const cause = (exec && ofPlugin) || messageOf(error);
      throw new Failure(`Cannot log in to the context ${this.name}${exec ? ` with ${exec.command}` : ''}: ${cause}`);
    });
    const { ca, cert, key, servername, rejectUnauthorized = true, headers } = options;
    const token = textAt(headers as JsonObject, 'Authorization').replace(/^Bearer /, '');
    return {
      server,
      proxyUrl,
      tls: { ca, cert, key, rejectUnauthorized, ...(servername && { servername }) },
      namespace: this.#namespace ?? 'default',
      token: async () => token.trim() || undefined,
      impersonate: impersonateUser ? { user: impersonateUser, groups } : undefined,
    };
  }

  /** A kubeconfig with only this context, in which the files that it names are embedded. No plugin is run. */
  flatten(): string {
    const embedded = (file: string | undefined, data: string | undefined): string | undefined =>
      bufferFromFileOrString(file, data)?.toString('base64');
    const { caFile, caData, ...cluster } = this.#cluster;
    const { certFile, certData, keyFile, keyData, ...user } = this.#user;
    const flat = new KubeConfig();
    flat.loadFromOptions({
      clusters: [{ ...cluster, caData: embedded(caFile, caData) }],
      users: [],
      contexts: [{ name: this.name, cluster: cluster.name, user: user.name, namespace: this.#namespace }],
      currentContext: this.name,
    });
    const entry = exportUser({ ...user, certData: embedded(certFile, certData), keyData: embedded(keyFile, keyData) });
    const users = [{ ...entry, user: { ...entry.user, 'as-groups': user.groups } }];
    return JSON.stringify({ ...JSON.parse(flat.exportConfig()), users });
  }
}

function load({ text, source, path }: KubeconfigFile): KubeConfig {
  // Our reader's errors quote no text, and a kubeconfig holds credentials.
  const root = readYaml(text, `The kubeconfig ${source}`)[0]?.value ?? {};
  if (!isJsonObject(root))
    throw new Failure(`The kubeconfig ${source} lists no clusters. Check that it is a kubeconfig`);
  const folder = path ? dirname(resolve(path)) : process.cwd();
  const config = new KubeConfig();
  config.loadFromString(stringifyJson(root), { onInvalidEntry: 'filter' });
  config.makePathsAbsolute(folder);
  config.users = config.users.map((user) =>
    asKubectlReads(user, mapsAt(root, 'users').find(({ name }) => name === user.name)?.user as JsonObject, folder),
  );
  return config;
}

/** Adds what kubectl reads from a user's entry and KubeConfig does not. */
function asKubectlReads(user: User, entry: JsonObject | undefined, folder: string): UserWithGroups {
  const tokenFile = textAt(entry, 'tokenFile') && resolve(folder, textAt(entry, 'tokenFile'));
  const groups = valueAt(entry, 'as-groups');
  const { exec } = user;
  const info = { apiVersion: exec?.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  return {
    ...user,
    token: tokenFile && existsSync(tokenFile) ? readFileSync(tokenFile, 'utf8').trim() : user.token,
    groups: Array.isArray(groups) ? groups.map(String) : undefined,
    exec: exec && {
      ...exec,
      command: /[/\\]/.test(exec.command) ? resolve(folder, exec.command) : exec.command,
      args: exec.args ?? [],
      env: [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }],
    },
  };
}
