import https from 'node:https';
import type { V1Status } from '@kubernetes/client-node';
import { send } from '../../lambdas/runtime/http.ts';
import type { KubeApi, SandboxDescription } from './types.ts';

type Access = Pick<SandboxDescription, 'server' | 'ca' | 'adminToken'>;

/** The API server answered with an error. */
export class StatusError extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

export class AdminApi implements KubeApi {
  private readonly server: string;
  private readonly authorization: string;
  private readonly agent: https.Agent;
  isClosed = false;

  constructor({ server, ca, adminToken }: Access) {
    this.server = server;
    this.authorization = `Bearer ${adminToken}`;
    this.agent = new https.Agent({ keepAlive: true, ca });
  }

  async request<T>(
    method: string,
    path: string,
    body?: unknown,
    contentType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
  ): Promise<{ status: number; body: T }> {
    const response = await send({
      url: new URL(path, this.server),
      method,
      headers: { authorization: this.authorization, 'content-type': contentType },
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
      agent: this.agent,
      timeoutMs: 60_000,
      peer: "the sandbox's API server",
    });
    const text = response.body.toString();
    const isJson = response.headers['content-type']?.includes('json');
    return { status: response.status, body: isJson ? JSON.parse(text) : text };
  }

  async call<T>(method: string, path: string, body?: unknown, contentType?: string): Promise<T> {
    const reply = await this.request<T>(method, path, body, contentType);
    if (reply.status < 300) return reply.body;
    const said = (reply.body as V1Status).message ?? reply.body;
    throw new StatusError(`${method} ${path} gave ${reply.status}: ${said}`, reply.status);
  }

  /** Reports every object and then every change, until `close` or the signal. After a break it starts over. */
  watch<T>(path: string, onEvent: (type: string, object: T) => void, signal?: AbortSignal): void {
    if (this.isClosed || signal?.aborted) return;
    const options = { agent: this.agent, headers: { authorization: this.authorization }, signal };
    // Without a version, the server first waits for its cache to be current, which this etcd cannot tell it.
    https
      .get(`${this.server}${path}?watch=true&resourceVersion=0`, options, (response) => {
        let partial = '';
        response.setEncoding('utf8').on('data', (chunk: string) => {
          const lines = (partial + chunk).split('\n');
          partial = lines.pop() ?? '';
          if (response.statusCode !== 200) return;
          for (const { type, object } of lines.map((line) => JSON.parse(line))) {
            if (type !== 'ERROR') onEvent(type, object);
          }
        });
      })
      .on('error', () => {})
      .on('close', () => setTimeout(() => this.watch(path, onEvent, signal), 250).unref());
  }

  close(): void {
    this.isClosed = true;
    this.agent.destroy();
  }
}
