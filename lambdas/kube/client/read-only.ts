// What a call through the plan alias may ask of a cluster, whichever code asks: it writes nothing, and gets no Secret's content.
import { isJsonObject, type Json } from '../../contract/json.ts';
import { Failure } from '../../runtime/errors.ts';
import type { ReadOnly } from '../../runtime/read-only.ts';
import { groupKind, type KubeObject } from '../object.ts';
import { hasStatus } from './api-failure.ts';
import type { Call } from './call.ts';

const NAME = String.raw`(?!\.\.?(?:/|$))[^/?#]+`;
/** Discovery, schemas, objects and collections. No subresource, such as a pod's log or a proxy. */
const PLAIN_PATH = new RegExp(
  `^/(version|api|apis(/${NAME})?|openapi/v3[\\w./-]*(\\?hash=\\w+)?|(api|apis/${NAME})/${NAME}(?!/(watch|proxy)\\b)(/namespaces/${NAME})?(/${NAME}){0,2})$`,
);
const SECRETS_PATH = /^\/api\/v1(?:\/namespaces\/([^/]+))?\/secrets(?:\/([^/]+))?$/;
/** Any other may be a copy of the content, as kubectl's last-applied-configuration is. */
const KNOWN_ANNOTATION = /^(cfn-kube\.io|(meta\.)?helm\.sh)\//;

export async function callReadOnly(readOnly: ReadOnly, call: Call, send: (call: Call) => Promise<Json>): Promise<Json> {
  const { method = 'GET', subject = call.path, body } = call;
  const path = decodeURIComponent(call.path);
  const isDryRun = method !== 'DELETE' && call.query?.dryRun === 'All';
  if (!PLAIN_PATH.test(path) || path.includes('/../') || (method !== 'GET' && !isDryRun))
    throw new Failure(`${subject}: a read-only call may not ${method} that`);
  if (!isSecretPath(path) || (call.isRecord && method === 'GET')) return send(call);

  if (method === 'GET') {
    const reply = (await send(call)) as KubeObject;
    return Array.isArray(reply.items)
      ? { ...reply, items: (reply.items as KubeObject[]).map(withoutContent) }
      : withoutContent(reply);
  }
  // Not even a dry run is sent: a patch could copy a value, and a refusal would tell whether a guess was right.
  if (method === 'POST') return body as Json;
  try {
    const live = withoutContent((await send({ path: call.path, subject })) as KubeObject);
    readOnly.skip(subject);
    return live;
  } catch (error) {
    if (hasStatus(error, 404) && isJsonObject(body)) return body;
    throw error;
  }
}

export function isSecretPath(path: string): boolean {
  return SECRETS_PATH.test(path);
}

export function withoutSecretContent(object: KubeObject): KubeObject {
  return groupKind(object) === 'Secret' ? withoutContent(object) : object;
}

/** Its keys stay. */
function withoutContent({ data, stringData, ...secret }: KubeObject): KubeObject {
  const keys = [data, stringData].flatMap((map) => (isJsonObject(map) ? Object.keys(map) : []));
  const annotations = Object.entries(secret.metadata.annotations ?? {}).filter(([key]) => KNOWN_ANNOTATION.test(key));
  return {
    ...secret,
    metadata: { ...secret.metadata, annotations: Object.fromEntries(annotations) },
    ...(keys.length > 0 && { data: Object.fromEntries(keys.map((key) => [key, ''])) }),
  } as KubeObject;
}
