// Reads a kubeconfig as data: nothing that it names is run, and no file that it names is read.
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Redactor } from '../../runtime/redactor.ts';
import { readYaml } from '../parsing/yaml/read.ts';
import type { Connection } from './connection.ts';

/** What an `aws eks get-token` or `aws-iam-authenticator` stanza asks for. */
export interface EksLogin {
  name: string;
  region?: string;
  roleArn?: string;
}

export interface Kubeconfig extends Omit<Connection, 'token'> {
  staticToken?: string;
  eks?: EksLogin;
}

/** The kubeconfig would do once the file that it names is embedded in it. */
export class LocalFileNamed extends Failure {}

const EMBEDDED_FORMS = {
  'certificate-authority': 'certificate-authority-data',
  'client-certificate': 'client-certificate-data',
  'client-key': 'client-key-data',
  tokenFile: 'token',
};

export function parseKubeconfig(
  text: string,
  source: string,
  contextName: string | undefined,
  redactor: Redactor,
): Kubeconfig {
  const invalid = (problem: string): Failure => new Failure(`The kubeconfig ${source} ${problem}`);
  const root = readYaml(text, `The kubeconfig ${source}`)[0]?.value;
  if (!isJsonObject(root) || !Array.isArray(root.clusters))
    throw invalid('lists no clusters. Check that it is a kubeconfig');
  const entry = (kind: string, name: Json | undefined): JsonObject => {
    const entries = maps(root[`${kind}s`]);
    const found = entries.find((candidate) => candidate.name === name || (!name && entries.length === 1));
    if (found) return isJsonObject(found[kind]) ? found[kind] : {};
    const names = entries.map((candidate) => candidate.name).join(', ') || 'none';
    throw invalid(`has no ${kind} "${name ?? ''}"; it has: ${names}${kind === 'context' ? '. Set KubeContext' : ''}`);
  };
  const context = entry('context', contextName ?? root['current-context']);
  const cluster = entry('cluster', context.cluster);
  const user = entry('user', context.user);

  for (const [field, embedded] of Object.entries(EMBEDDED_FORMS)) {
    if (cluster[field] || user[field]) {
      throw new LocalFileNamed(
        `The kubeconfig ${source} names a local file in ${field}, which is never read. Use ${embedded} (kubectl config view --flatten)`,
      );
    }
  }
  if (user['auth-provider'] || user.password) {
    throw invalid(
      `uses ${user.password ? 'a password' : 'an auth-provider'}. Use a token, a client certificate or aws eks get-token`,
    );
  }
  const server = URL.parse(textOf(cluster.server) ?? '');
  if (!server || !/^https?:$/.test(server.protocol)) throw invalid('has no https:// server for its cluster');
  const proxyUrl = textOf(cluster['proxy-url']);
  if (proxyUrl && !/^https?:$/.test(URL.parse(proxyUrl)?.protocol ?? ''))
    throw invalid('has a proxy-url that is not http(s)://');

  const key = pemOf(user['client-key-data']);
  const staticToken = textOf(user.token)?.trim();
  for (const secret of [key, staticToken, proxyUrl && URL.parse(proxyUrl)?.password]) redactor.add(secret);
  if (staticToken && /[^\x21-\x7e]/.test(staticToken))
    throw invalid('has a token with characters that HTTP cannot carry');
  const as = textOf(user.as);
  return {
    server: server.href.replace(/\/$/, ''),
    tls: {
      ca: pemOf(cluster['certificate-authority-data']),
      cert: pemOf(user['client-certificate-data']),
      key,
      ...(textOf(cluster['tls-server-name']) && { servername: textOf(cluster['tls-server-name']) }),
      rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
    },
    proxyUrl,
    namespace: textOf(context.namespace) ?? 'default',
    impersonate: as ? { user: as, groups: texts(user['as-groups']) } : undefined,
    staticToken,
    eks: isJsonObject(user.exec) ? eksLoginOf(user.exec, server, invalid) : undefined,
  };
}

function eksLoginOf(exec: JsonObject, server: URL, invalid: (problem: string) => Failure): EksLogin {
  const program = (textOf(exec.command) ?? '').replace(/^.*[/\\]|\.exe$/g, '');
  const args = texts(exec.args).flatMap((arg) => /^(--?[\w-]+)=(.*)$/.exec(arg)?.slice(1) ?? arg);
  const option = (...flags: string[]): string | undefined => {
    const at = args.findLastIndex((arg) => flags.includes(arg));
    return at < 0 ? undefined : args[at + 1];
  };
  const isAwsCli = program === 'aws' && args.includes('eks') && args.includes('get-token');
  const isAuthenticator =
    ['aws-iam-authenticator', 'heptio-authenticator-aws'].includes(program) && args.includes('token');
  const name = option('--cluster-name', '--cluster-id', '-i');
  if (!(isAwsCli || isAuthenticator) || !name) {
    throw invalid(
      `has an exec command (${program}) that is never run. Use a token, a client certificate, ` +
        'or a stanza of aws eks get-token or aws-iam-authenticator that names the cluster',
    );
  }
  const fromEnvironment = maps(exec.env).find((variable) =>
    /^AWS_(DEFAULT_)?REGION$/.test(String(variable.name)),
  )?.value;
  const region = option('--region') ?? textOf(fromEnvironment) ?? /\.([a-z-]+-\d+)\.eks\./.exec(server.hostname)?.[1];
  if (region && !/^[a-z0-9-]+$/.test(region)) throw invalid('has an exec stanza with an invalid region');
  return { name, region, roleArn: option('--role-arn', '--role', '-r') };
}

function textOf(value: Json | undefined): string | undefined {
  return typeof value === 'string' && value ? value : undefined;
}

function pemOf(base64: Json | undefined): string | undefined {
  return textOf(base64) && Buffer.from(String(base64), 'base64').toString();
}

function texts(list: Json | undefined): string[] {
  return Array.isArray(list) ? list.map(String) : [];
}

function maps(list: Json | undefined): JsonObject[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}
