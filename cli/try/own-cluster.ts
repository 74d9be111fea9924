// `--context`: a cluster of the user's kubeconfig, such as kind's.
import { lookup } from 'node:dns/promises';
import https from 'node:https';
import { BlockList, isIPv6 } from 'node:net';
import { createAgent } from '../../lambdas/runtime/agent.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { KubeContext } from '../kubeconfig/context.ts';
import type { OwnCluster } from '../sandbox/cluster/relay.ts';

/** A plugin's token may last only minutes. */
const LOGIN_LASTS_MS = 60_000;

const THIS_MACHINE = new BlockList();
THIS_MACHINE.addSubnet('127.0.0.0', 8);
THIS_MACHINE.addAddress('::1', 'ipv6');
// As k3d writes it.
THIS_MACHINE.addAddress('0.0.0.0');

export async function ownCluster(contextName: string, allowRemote = false): Promise<OwnCluster> {
  const context = await KubeContext.fromEnvironment(contextName);
  const { server, proxyUrl } = context;
  if (!URL.canParse(server)) throw new Failure(`The server of the context ${context.name} is not a URL`);
  const url = new URL(server);
  const isLocal = !proxyUrl && (await isOnLoopback(url));
  if (!isLocal && !allowRemote) {
    throw new Failure(
      `The context ${context.name} leads to ${url.host}${proxyUrl ? ' through a proxy' : ''}, which is not on loopback. ` +
        'try would create and delete objects there. If you mean that, add --allow-remote',
    );
  }
  const logIn = async (): ReturnType<OwnCluster['connect']> => {
    const connection = await context.connect();
    // As for kubectl, HTTPS_PROXY does not apply to this machine.
    const isDirect = isLocal && url.protocol === 'https:';
    const agent = isDirect
      ? new https.Agent({ keepAlive: true, ...connection.tls })
      : await createAgent(url, connection.tls, proxyUrl);
    return { ...connection, agent };
  };
  let [login, loggedInAt] = [logIn(), Date.now()];
  await login;
  return {
    connect() {
      if (Date.now() - loggedInAt > LOGIN_LASTS_MS) [login, loggedInAt] = [logIn(), Date.now()];
      return login;
    },
  };
}

/** By its addresses, since Docker Desktop has a name of its own for this machine. */
async function isOnLoopback({ hostname }: URL): Promise<boolean> {
  const found = await lookup(hostname.replace(/^\[|\]$/g, ''), { all: true }).catch(() => []);
  return found.length > 0 && found.every(({ address }) => isLoopbackAddress(address));
}

export function isLoopbackAddress(address: string): boolean {
  return THIS_MACHINE.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}
