// CloudFormation's side of the protocol, one event at a time.
import { randomBytes, randomUUID } from 'node:crypto';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { ACCOUNT_ID, type Lambda, REGION } from '../../cli/sandbox/index.ts';
import type { ResourceRequest } from '../../lambdas/contract/request.ts';
import { routeOf } from '../../lambdas/contract/routing.ts';
import { startFaultProxy } from './fault-proxy.ts';

export interface Answer {
  Status: 'SUCCESS' | 'FAILED';
  Reason?: string;
  PhysicalResourceId: string;
  Data?: Record<string, string>;
  NoEcho?: boolean;
  StackId: string;
  RequestId: string;
  LogicalResourceId: string;
  /** The body as it came, its size, and the time from the event to it. */
  raw: string;
  bytes: number;
  ms: number;
}

export type Properties = Record<string, unknown>;
export type Event = Partial<ResourceRequest> & Properties;

export interface SendOptions {
  /** By default the gateway, or helpers for its types. */
  functionName?: string;
  /** The `X-Amz-Date` of the ResponseURL. */
  requestedAt?: Date;
}

export function unique(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString('hex')}`;
}

export function newStackId(name = unique('stack')): string {
  return `arn:aws:cloudformation:${REGION}:${ACCOUNT_ID}:stack/${name}/${randomUUID()}`;
}

/** As CloudFormation passes properties: every scalar a string. */
export function stringified<T>(properties: T): T {
  const isScalar = (value: unknown) => ['number', 'boolean', 'bigint'].includes(typeof value);
  return JSON.parse(JSON.stringify(properties, (_key, value) => (isScalar(value) ? String(value) : value)));
}

export async function startCloudFormation(lambda: Lambda) {
  const waiting = new Map<string, (body: Buffer) => void>();
  const answers: Answer[] = [];
  const bucket = await listen(
    respondWith(({ method, url = '', headers }, body) => {
      const accept = waiting.get(url);
      // S3 refuses a presigned PUT whose path, query or content type differs from what was signed.
      if (method !== 'PUT' || !accept || headers['content-type']) return { status: 403, body: 'SignatureDoesNotMatch' };
      accept(body);
      return { status: 200 };
    }),
  );
  const responses = await startFaultProxy(bucket.url);

  /** Fills in the ids, ServiceToken and ResponseURL. Rejects if every function comes to rest with no answer. */
  function send(partial: Event, options: SendOptions = {}): Promise<Answer> {
    const isHelper = routeOf(partial.ResourceType ?? '')?.runsIn === 'helpers';
    const { functionName = isHelper ? 'helpers' : 'gateway', requestedAt = new Date() } = options;
    const ServiceToken = lambda.arnOf(functionName);
    const event = { RequestId: randomUUID(), StackId: newStackId(), LogicalResourceId: 'Resource', ...partial };
    const path = signedPath(`${event.StackId}|${event.LogicalResourceId}|${event.RequestId}`, requestedAt);
    for (const key of ['ResourceProperties', 'OldResourceProperties'] as const) {
      if (event[key]?.constructor?.name === 'Object') event[key] = { ServiceToken, ...event[key] };
    }
    const sentAt = performance.now();
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      waiting.set(path, (body) => {
        const raw = body.toString();
        const answer = { ...JSON.parse(raw), raw, bytes: body.length, ms: performance.now() - sentAt };
        isAnswered = true;
        answers.push(answer);
        // A moment later the gateway is free again, so the next event finds it warm.
        const isRunning = () => lambda.invocations.some((run) => !run.endedAt && run.event.includes(path));
        const settle = (tries: number) => (tries && isRunning() ? setTimeout(settle, 2, tries - 1) : resolve(answer));
        settle(100);
      });
      lambda.invokeAsync(functionName, { ServiceToken, ResponseURL: responses.url + path, ...event });
      void lambda.idle().then(() => {
        const tail = lambda.logs.slice(-10).map(({ text }) => text.slice(0, 1000));
        const last = lambda.invocations.at(-1)?.result?.payload;
        if (!isAnswered) reject(new Error(`CloudFormation got no answer. Last result: ${last}\n${tail.join('\n')}`));
      });
    });
  }

  return { send, answers, responses, stop: () => responses.close().then(bucket.close) };
}

function signedPath(key: string, date: Date): string {
  const time = date.toISOString().replace(/[-:]|\.\d+/g, '');
  const query = new URLSearchParams({
    'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
    'X-Amz-Date': time,
    'X-Amz-SignedHeaders': 'host',
    'X-Amz-Expires': '7200',
    'X-Amz-Credential': `AKIACLOUDFORMATION/${time.slice(0, 8)}/${REGION}/s3/aws4_request`,
    'X-Amz-Signature': randomBytes(32).toString('hex'),
  });
  return `/${encodeURIComponent(key).replaceAll('%2F', '/')}?${query}`;
}

type Identity = Pick<ResourceRequest, 'ResourceType' | 'StackId' | 'LogicalResourceId'>;

/** One resource of a stack. It remembers its id and properties from event to event. */
export class Resource {
  physicalId: string | undefined;
  properties: Properties = {};
  /** The properties before the last Update. */
  previous: Properties = {};
  /** The last event, to send again as a duplicate. */
  lastEvent: Event = {};
  readonly identity: Identity;
  private readonly send: (event: Event) => Promise<Answer>;
  private readonly complete: (properties: Properties) => Properties;

  constructor(identity: Identity, send: Resource['send'], complete: Resource['complete']) {
    this.identity = identity;
    this.send = send;
    this.complete = complete;
  }

  create(properties: Properties, overrides: Event = {}): Promise<Answer> {
    this.properties = stringified(this.complete(properties));
    return this.request({ RequestType: 'Create', ...overrides });
  }

  update(properties: Properties, overrides: Event = {}): Promise<Answer> {
    [this.previous, this.properties] = [this.properties, stringified(this.complete(properties))];
    const old = { PhysicalResourceId: this.physicalId, OldResourceProperties: this.previous };
    return this.request({ RequestType: 'Update', ...old, ...overrides } as Event);
  }

  /** The last Update, with old and new swapped. */
  rollback(overrides: Event = {}): Promise<Answer> {
    return this.update(this.previous, overrides);
  }

  /** What `diff` or `drift` asks the gateway about an Update to these properties. */
  planCall(Plan: 'diff' | 'drift', properties = this.properties): object {
    const ids = { ...this.identity, RequestId: randomUUID(), PhysicalResourceId: this.physicalId };
    const both = { ResourceProperties: stringified(this.complete(properties)), OldResourceProperties: this.properties };
    return { Plan, Request: { ...ids, RequestType: 'Update', ...both } };
  }

  delete(overrides: Event = {}): Promise<Answer> {
    return this.request({ RequestType: 'Delete', PhysicalResourceId: this.physicalId, ...overrides });
  }

  /** The clean-up after a replacement: a Delete of the old id, with the properties from before the last Update. */
  deleteReplaced(oldPhysicalId: string): Promise<Answer> {
    return this.delete({ PhysicalResourceId: oldPhysicalId, ResourceProperties: this.previous } as Event);
  }

  private async request(event: Event): Promise<Answer> {
    const { identity, properties } = this;
    this.lastEvent = { ...identity, RequestId: randomUUID(), ResourceProperties: properties, ...event } as Event;
    const answer = await this.send(this.lastEvent);
    if (event.RequestType !== 'Delete') this.physicalId = answer.PhysicalResourceId;
    return answer;
  }
}

/** Events are ordered by the second in which they were issued. */
export const nextSecond = () => new Promise((resolve) => setTimeout(resolve, 1001 - (Date.now() % 1000)));
