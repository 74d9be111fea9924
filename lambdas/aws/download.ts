import { rootCertificates } from 'node:tls';
import { gunzipSync } from 'node:zlib';
import { MIB } from '../contract/limits.ts';
import { createAgent, sharedAgent } from '../runtime/agent.ts';
import { mayNameCredential } from '../runtime/credentials/names.ts';
import { Failure, messageOf, TransientFailure } from '../runtime/errors.ts';
import { type HttpResponse, send } from '../runtime/http.ts';
import { displayUrl } from '../runtime/redactor.ts';
import type { Scope } from '../runtime/resource.ts';
import { readS3Object, TRANSFER_TIMEOUT_MS } from './s3.ts';

export const MOST_REDIRECTS = 10;
export const REDIRECTS = [301, 302, 303, 307, 308];

export interface SizeLimit {
  /** Such as `the manifest`. */
  what: string;
  maxBytes: number;
  /** What to do about a larger one. */
  wayOut?: string;
}

export interface DownloadOptions extends SizeLimit {
  username?: string;
  password?: string;
  /** PEM certificates that are trusted besides the public ones. */
  caBundle?: string;
}

/** The bytes at an `s3://`, `https://` or `http://` URL. */
export async function download(scope: Scope, url: string, options: DownloadOptions): Promise<Buffer> {
  const { what, maxBytes } = options;
  const shown = displayUrl(scope.redactor.redact(url));
  const limit = { bytes: maxBytes, message: tooLarge(`${what} ${shown}`, options) };
  if (url.startsWith('s3://')) return readS3Object(scope, url, { what, limit, timeoutMs: TRANSFER_TIMEOUT_MS });

  const cannot = `Cannot download ${what}`;
  let target = httpUrl(url);
  if (!target) throw new Failure(`${cannot}: its address is not a valid s3://, https:// or http:// URL`);
  const { origin } = target;
  const credentials = takeCredentials(scope, target, options);
  const endsAt = Date.now() + scope.clock.budget(TRANSFER_TIMEOUT_MS);
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    hideSignature(scope, target);
    const ca = options.caBundle && [...rootCertificates, options.caBundle];
    const agent = await (ca ? createAgent(target, { ca }) : sharedAgent(target));
    const response: HttpResponse = await send({
      url: target,
      headers: { 'user-agent': 'cfn-kube', ...(target.origin === origin && credentials) },
      agent,
      timeoutMs: Math.max(1, endsAt - Date.now()),
      peer: `${target.host} for ${what} ${shown}`,
      remedy: 'A function in a VPC needs a route through NAT or a proxy; without one, put the file into S3',
      limit,
    }).finally(() => ca && agent.destroy());
    const { location } = response.headers;
    if (!REDIRECTS.includes(response.status) || !location) return bodyOf(response, `${cannot} ${shown}`);
    target = redirectTarget(target, location, `${cannot} ${shown}`);
  }
  throw new Failure(`${cannot} ${shown}: more than ${MOST_REDIRECTS} redirects. Use the file's final address`);
}

/** Stops at the limit, so a small file that unpacks to gigabytes costs no more memory than a valid one. */
export function gunzipIfNeeded(bytes: Buffer, limit: SizeLimit): Buffer {
  const { what, maxBytes } = limit;
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  try {
    // One chunk, of which only the used pages are resident: joining small chunks would double the peak.
    return gunzipSync(bytes, { maxOutputLength: maxBytes, chunkSize: maxBytes + 1 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE')
      throw new Failure(tooLarge(what, limit, ' once unpacked'));
    throw new Failure(`${capitalise(what)} is a damaged gzip file (${messageOf(error)}). Upload it again`);
  }
}

function httpUrl(text: string, base?: URL): URL | undefined {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  return url?.protocol === 'https:' || url?.protocol === 'http:' ? url : undefined;
}

function redirectTarget(from: URL, location: string, cannot: string): URL {
  const to = httpUrl(location, from);
  if (!to) throw new Failure(`${cannot}: it redirects to something that is not an HTTP(S) URL`);
  if (from.protocol === 'https:' && to.protocol === 'http:') {
    throw new Failure(
      `${cannot}: it redirects from https to plain http at ${to.host}. Use an address that stays on https`,
    );
  }
  return to;
}

/** Moves a user and password out of the URL, so that only the first origin is sent them. */
function takeCredentials(scope: Scope, url: URL, options: DownloadOptions): { authorization: string } | undefined {
  const username = options.username ?? percentDecode(url.username);
  const password = options.password ?? percentDecode(url.password);
  url.username = '';
  url.password = '';
  if (!username && !password) return undefined;
  // A user name with no password is a token.
  scope.redactor.add(password || username);
  return { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` };
}

function hideSignature({ redactor }: Scope, url: URL): void {
  for (const [name, value] of url.searchParams) if (mayNameCredential(name) && value.length >= 8) redactor.add(value);
}

function percentDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a stray % is part of the password
  }
}

function bodyOf({ status, body }: HttpResponse, cannot: string): Buffer {
  if (status === 200) return body;
  const fact = `${cannot}: HTTP ${status}`;
  if (status === 408 || status === 429 || status >= 500) throw new TransientFailure(fact);
  if (status === 404 || status === 410) throw new Failure(`${fact}, not found. Check the address`);
  const isRefused = status === 401 || status === 403;
  throw new Failure(
    `${fact}. ${isRefused ? 'Check the credentials, or whether a signed URL has expired' : 'Check the address'}`,
  );
}

export function tooLarge(subject: string, { maxBytes, wayOut = 'Make it smaller' }: SizeLimit, when = ''): string {
  const size = maxBytes % MIB === 0 ? `${maxBytes / MIB} MiB` : `${maxBytes} bytes`;
  return `${capitalise(subject)} is larger than the limit of ${size}${when}. ${wayOut}`;
}

function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
