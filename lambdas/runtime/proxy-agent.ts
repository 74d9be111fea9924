import type http from 'node:http';
import type { ConnectionOptions } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';

export function createProxyAgent(
  url: URL,
  proxy: string,
  tls: ConnectionOptions,
  options: http.AgentOptions,
): http.Agent {
  if (url.protocol === 'http:') return new HttpProxyAgent(proxy, options);
  const agent = new HttpsProxyAgent(proxy, options);
  // The constructor's options are for the hop to the proxy; ours are for the server behind it.
  const connect = agent.connect.bind(agent);
  agent.connect = (request, connectOptions) => connect(request, { ...connectOptions, ...tls });
  return agent;
}
