// Puts the user's own cluster where the sandbox's would be. The functions log in as on EKS, and never see its credentials.
import http from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import type { Connection } from '../../../lambdas/kube/client/connection.ts';
import { messageOf } from '../../../lambdas/runtime/errors.ts';
import { endToEnd, jsonReply } from '../http.ts';

export interface OwnCluster {
  /** Gives credentials that are still good. */
  connect(): Promise<Connection & { agent: http.Agent }>;
}

export function relayTo(cluster: OwnCluster, admits: (token: string) => boolean): http.RequestListener {
  return async (request, response) => {
    const refuse = (code: number, message: string): void => {
      const { status, headers, body } = jsonReply(code, { kind: 'Status', status: 'Failure', code, message });
      if (response.headersSent) response.destroy();
      else response.writeHead(status, headers).end(body);
    };
    const { authorization = '', host: _host, ...headers } = endToEnd(request.headers);
    if (!admits(authorization.replace(/^Bearer /, ''))) return refuse(401, 'Unauthorized');
    try {
      const { server, token, impersonate, agent } = await cluster.connect();
      const [url, bearer] = [new URL(server), await token()];
      const forwarded = (url.protocol === 'https:' ? https : http).request(url, {
        agent,
        method: request.method,
        path: url.pathname.replace(/\/$/, '') + request.url,
        headers: {
          ...headers,
          ...(bearer && { authorization: `Bearer ${bearer}` }),
          ...(impersonate && { 'impersonate-user': impersonate.user, 'impersonate-group': impersonate.groups }),
        },
      });
      forwarded
        .on('error', (error) => refuse(502, `Cannot reach ${server}: ${messageOf(error)}`))
        .on('response', (reply) => {
          // A watch may say nothing for long.
          response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers)).flushHeaders();
          pipeline(reply, response, () => {});
        });
      response.on('close', () => response.writableFinished || forwarded.destroy());
      request.pipe(forwarded);
    } catch (error) {
      refuse(502, messageOf(error));
    }
  };
}
