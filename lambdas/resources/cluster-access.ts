import { assumeRole } from '../aws/assume-role.ts';
import { ClusterNotFound, describeCluster, eksToken } from '../aws/eks.ts';
import { readKubeconfig } from '../aws/kubeconfig-store.ts';
import type { Credentials } from '../aws/signing.ts';
import { type AccessProperties, namesACluster } from '../contract/common.ts';
import { ApiTrouble, isAccessDenied } from '../kube/client/api-failure.ts';
import { KubeClient } from '../kube/client/client.ts';
import type { Connection } from '../kube/client/connection.ts';
import type { EksLogin } from '../kube/client/kubeconfig.ts';
import { Failure, TransientFailure, Unreachable } from '../runtime/errors.ts';
import { NeverConnected, TlsFailure } from '../runtime/http.ts';
import type { Scope } from '../runtime/resource.ts';

/** A token lasts 15 minutes, and one that is handed to Helm must last its whole run. */
const TOKEN_REUSE_MS = 20_000;
const WAY_OUT =
  'Nothing proves that the cluster is gone, so the Delete fails. Restore access and delete again, ' +
  'or retain the resource (DeletionPolicy: Retain) and leave its objects behind: aws cloudformation delete-stack --retain-resources';

type Token = { text: Promise<string>; at: number };

/** A warm function reuses its token, since the API server asks STS about each one that it has not seen. */
const ownTokens = new Map<string, Token>();

interface Access {
  connection: Connection;
  /** The EKS cluster behind it, when that is known. */
  eks?: EksLogin;
}

/** Runs `work` with a client for the cluster that the properties name. */
export async function withCluster<T>(
  scope: Scope,
  properties: AccessProperties,
  work: (client: KubeClient) => Promise<T>,
): Promise<T> {
  return withClient(scope, await openAccess(scope, properties), work);
}

/** The same for a Delete, which has nothing to do when EKS says that the cluster is gone. */
export async function withClusterUnlessGone(
  scope: Scope,
  properties: AccessProperties,
  work: (client: KubeClient) => Promise<void>,
): Promise<void> {
  // Such properties never passed validation, so nothing was written with them.
  if (namesACluster(properties) !== undefined) return;
  let access: Access | undefined;
  try {
    access = await openAccess(scope, properties);
    await withClient(scope, access, work);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (access && !isAboutAccess(error)) throw error;
    const { ClusterName, RoleArn } = properties;
    // A stanza may name a cluster of another account, which EKS denies knowing. So its endpoint must be dead, too.
    const isDead = error instanceof NeverConnected && !/timed out/.test(error.message);
    const eks = ClusterName
      ? { roleArn: RoleArn, ...access?.eks, name: ClusterName }
      : isDead
        ? access?.eks
        : undefined;
    if (error instanceof ClusterNotFound || (eks && (await isGone(scope, eks)))) {
      scope.log.info(`EKS cluster ${eks?.name} is gone, and so is all that was in it`);
      return;
    }
    const message = `${error.message}. ${WAY_OUT} <logical id>`;
    throw error instanceof TransientFailure
      ? new TransientFailure(message, error)
      : new Failure(message, { cause: error });
  }
}

/** Whether two sets of properties are sure to lead to one cluster. Others may, too. */
export function sameAccess(a: AccessProperties, b: AccessProperties): boolean {
  return (['KubeConfigPath', 'KubeContext', 'ClusterName', 'RoleArn'] as const).every((name) => a[name] === b[name]);
}

async function withClient<T>(
  scope: Scope,
  { connection }: Access,
  work: (client: KubeClient) => Promise<T>,
): Promise<T> {
  const client = new KubeClient(scope, connection);
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}

async function openAccess(scope: Scope, properties: AccessProperties): Promise<Access> {
  const { KubeConfigPath, KubeConfigKmsContext, KubeContext, ClusterName, RoleArn } = properties;
  if (KubeConfigPath) {
    const text = await readKubeconfig(scope, KubeConfigPath, KubeConfigKmsContext);
    const { parseKubeconfig } = await import('../kube/client/kubeconfig.ts');
    const { staticToken, eks: login, ...rest } = parseKubeconfig(text, KubeConfigPath, KubeContext, scope.redactor);
    const eks = login && { ...login, roleArn: RoleArn ?? login.roleArn };
    const token = eks ? tokenSource(scope, eks, await credentialsFor(scope, eks)) : async () => staticToken;
    return { connection: { ...rest, token }, eks };
  }
  const eks = { name: ClusterName ?? '', roleArn: RoleArn };
  const credentials = await credentialsFor(scope, eks);
  const { endpoint, caData } = await describeCluster(scope, { name: eks.name, credentials });
  const tls = { ca: Buffer.from(caData, 'base64').toString() };
  return {
    connection: { server: endpoint, tls, namespace: 'default', token: tokenSource(scope, eks, credentials) },
    eks,
  };
}

async function credentialsFor(scope: Scope, { roleArn }: EksLogin): Promise<Credentials | undefined> {
  return roleArn ? assumeRole(scope, roleArn) : undefined;
}

function tokenSource({ redactor }: Scope, { name, region }: EksLogin, credentials?: Credentials): Connection['token'] {
  // An assumed role's credentials are new in each request, and so are its tokens.
  const tokens = credentials ? new Map<string, Token>() : ownTokens;
  const key = `${region} ${name}`;
  return async (renew) => {
    let token = tokens.get(key);
    if (!token || renew || Date.now() - token.at > TOKEN_REUSE_MS) {
      token = { text: eksToken({ name, region, credentials }), at: Date.now() };
      tokens.set(key, token);
    }
    const text = await token.text;
    redactor.add(text);
    return text;
  };
}

function isAboutAccess(failure: Failure): boolean {
  const isCutOff = [Unreachable, TlsFailure, ApiTrouble].some((kind) => failure instanceof kind);
  return isCutOff || isAccessDenied(failure) || (failure.cause instanceof Failure && isAboutAccess(failure.cause));
}

async function isGone(scope: Scope, eks: EksLogin): Promise<boolean> {
  try {
    await describeCluster(scope, { name: eks.name, region: eks.region, credentials: await credentialsFor(scope, eks) });
    return false;
  } catch (error) {
    return error instanceof ClusterNotFound;
  }
}
