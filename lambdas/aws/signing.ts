// Signed calls without an SDK client, for the few APIs that lie on every cold start's path.
import { createHash, createHmac, type Hash, type Hmac } from 'node:crypto';
import { partition } from '@aws-sdk/util-endpoints';
import { SignatureV4 } from '@smithy/signature-v4';
import { sharedAgent } from '../runtime/agent.ts';
import { Failure } from '../runtime/errors.ts';
import { type HttpRequest, type HttpResponse, send } from '../runtime/http.ts';

/** IAM takes a moment to honour a policy that was just made. */
export const NEW_POLICY_PATIENCE_MS = 15_000;

/** By partition. In GovCloud the ordinary endpoint is the FIPS one. */
const EKS_FIPS_PREFIXES: Record<string, string> = { aws: 'fips.eks', 'aws-us-gov': 'eks' };

type SignedService = 'lambda' | 'eks' | 's3' | 'kms' | 'cloudformation';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** Both default to the function's own. */
export interface Identity {
  region?: string;
  credentials?: Credentials;
}

export function ownRegion(): string {
  const region = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
  if (!region) throw new Failure('AWS_REGION is not set');
  return region;
}

export function regionalHost(service: string, region: string): string {
  return `${service}.${region}.${partition(region).dnsSuffix}`;
}

/** Where the SDK's client for this service would send a call. */
export function endpointOf(service: SignedService, region: string): string {
  const { env } = process;
  const given = env[`AWS_ENDPOINT_URL_${service.toUpperCase()}`] || env.AWS_ENDPOINT_URL;
  if (given) return given.replace(/\/$/, '');
  if (env.AWS_USE_FIPS_ENDPOINT?.toLowerCase() !== 'true') return `https://${regionalHost(service, region)}`;
  const irregular = service === 'eks' ? EKS_FIPS_PREFIXES[partition(region).name] : undefined;
  return `https://${regionalHost(irregular ?? `${service}-fips`, region)}`;
}

export function signerFor(
  service: string,
  { region = ownRegion(), credentials = ownCredentials() }: Identity,
): SignatureV4 {
  return new SignatureV4({ service, region, credentials, sha256: Sha256, applyChecksum: false });
}

export type SignedCall = Identity &
  Pick<HttpRequest, 'method' | 'timeoutMs' | 'peer' | 'remedy' | 'limit'> & {
    path: string;
    headers?: Record<string, string>;
    body?: string;
  };

export async function signedCall(service: SignedService, call: SignedCall): Promise<HttpResponse> {
  const url = new URL(endpointOf(service, call.region ?? ownRegion()) + call.path);
  const { headers } = await signerFor(service, call).sign({
    method: call.method ?? 'GET',
    protocol: url.protocol,
    hostname: url.hostname,
    path: url.pathname,
    headers: { ...call.headers, host: url.host },
    body: call.body,
  });
  const { method, body, timeoutMs, peer, remedy, limit } = call;
  return send({ url, method, headers, body, timeoutMs, peer, remedy, limit, agent: await sharedAgent(url) });
}

/** Empty for what is not JSON, such as a proxy's error page. */
export function jsonOf({ body }: HttpResponse): Record<string, unknown> {
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    return {};
  }
}

/** The error code and message of a REST-JSON reply. */
export function errorOf(response: HttpResponse): { code: string; message: string } {
  const { status, headers } = response;
  const fields = jsonOf(response) as Record<string, string | undefined>;
  const code = String(headers['x-amzn-errortype'] ?? fields.__type ?? fields.code ?? '').replace(/:.*|.*#/, '');
  return { code, message: fields.message ?? fields.Message ?? `HTTP ${status}` };
}

/** Lambda always passes the role's credentials in the environment. */
function ownCredentials(): Credentials {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = process.env;
  if (!accessKeyId || !secretAccessKey) throw new Failure('The function has no AWS credentials in its environment');
  return { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined };
}

class Sha256 {
  readonly #hash: Hash | Hmac;

  constructor(key?: string | ArrayBuffer | ArrayBufferView) {
    this.#hash = key === undefined ? createHash('sha256') : createHmac('sha256', key as string | Uint8Array);
  }

  update(data: string | ArrayBuffer | ArrayBufferView): void {
    this.#hash.update(data as string | Uint8Array);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}
