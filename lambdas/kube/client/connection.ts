import type { TlsOptions } from '../../runtime/agent.ts';

/** Where a cluster is and how to prove who we are. Certificates are PEM. */
export interface Connection {
  server: string;
  tls: TlsOptions;
  proxyUrl?: string;
  /** For objects that name none. */
  namespace: string;
  /** Gives a token that is valid now, if the user has one. `renew` says that the last one was rejected. */
  token(renew?: boolean): Promise<string | undefined>;
  impersonate?: { user: string; groups: string[] };
}

/** A self-contained kubeconfig with a fresh token, for Helm. It holds credentials. */
export async function kubeconfigOf(connection: Connection): Promise<string> {
  const { server, tls, proxyUrl, namespace, impersonate } = connection;
  const base64 = (pem: unknown): string | undefined =>
    pem ? Buffer.from(pem as string).toString('base64') : undefined;
  const cluster = {
    server,
    'certificate-authority-data': base64(tls.ca),
    'insecure-skip-tls-verify': tls.rejectUnauthorized === false || undefined,
    'tls-server-name': tls.servername,
    'proxy-url': proxyUrl,
  };
  const user = {
    token: await connection.token(),
    'client-certificate-data': base64(tls.cert),
    'client-key-data': base64(tls.key),
    as: impersonate?.user,
    'as-groups': impersonate?.groups,
  };
  const name = 'cfn-kube';
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  });
}
