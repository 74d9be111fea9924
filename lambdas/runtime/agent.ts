import http from 'node:http';
import https from 'node:https';
import { createSecureContext } from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';

export type TlsOptions = Pick<https.AgentOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;

// TCP keep-alive probes hold a long, silent call open through NAT gateways.
const KEEP_ALIVE = { keepAlive: true, keepAliveMsecs: 30_000 };
const shared = new Map<string, Promise<http.Agent>>();

/** A keep-alive agent that goes through `proxyUrl`, or else honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
export async function createAgent(url: URL, tls: TlsOptions = {}, proxyUrl?: string): Promise<http.Agent> {
  const proxy = proxyUrl || getProxyForUrl(url.origin);
  if (proxy) return (await import('./proxy-agent.ts')).createProxyAgent(url, proxy, tls, KEEP_ALIVE);
  if (url.protocol !== 'https:') return new http.Agent(KEEP_ALIVE);
  // Given the certificates themselves, the agent would parse them for each connection and copy them for each call.
  const { ca, cert, key, ...checks } = tls;
  return new https.Agent({ ...KEEP_ALIVE, ...checks, secureContext: createSecureContext({ ca, cert, key }) });
}

/** For connections that carry no credential of their own, and so may outlive a request. */
export function sharedAgent(url: URL): Promise<http.Agent> {
  const agent = shared.get(url.origin) ?? createAgent(url);
  shared.set(url.origin, agent);
  return agent;
}
