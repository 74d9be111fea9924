// Checks `k8s-aws-v1.` tokens as EKS does. It shares no code with the signer that it tests.
import { createHash, createHmac } from 'node:crypto';
import { jsonReply, type Responder } from '../http.ts';
import { roleOfSessionToken } from '../session-token.ts';
import { ACCOUNT_ID, SECRET_KEY } from '../types.ts';

const PREFIX = 'k8s-aws-v1.';
const LIFETIME_MS = 15 * 60_000;
// The AWS CLI signs for AWS_ENDPOINT_URL, hence loopback.
const STS_HOST = /^(sts(-fips)?(\.[a-z0-9-]+)?\.(amazonaws\.com(\.cn)?|api\.aws)|127\.0\.0\.1)$/;

export function tokenWebhook(knownClusters: () => string[]): Responder {
  return (_request, body) => {
    const review = JSON.parse(body.toString());
    const username = identify(review.spec.token, knownClusters());
    // A role whose name starts with `limited` has only what RBAC gives to its ARN.
    const groups = username?.includes(':role/limited') ? [] : ['system:masters'];
    const status = username ? { authenticated: true, user: { username, groups } } : { authenticated: false };
    return jsonReply(200, { apiVersion: review.apiVersion, kind: review.kind, status });
  };
}

/** The caller's ARN, if the token is fresh and signed for one of the clusters. */
export function identify(token: string, clusters: string[]): string | undefined {
  if (!token.startsWith(PREFIX) || !/^[\w-]+$/.test(token.slice(PREFIX.length))) return undefined;
  const text = Buffer.from(token.slice(PREFIX.length), 'base64url').toString();
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  const query = Object.fromEntries(url.searchParams);
  const signedAt = Date.parse(
    query['X-Amz-Date']?.replace(/^(....)(..)(..)T(..)(..)(..)Z$/, '$1-$2-$3T$4:$5:$6Z') ?? '',
  );
  const isValid =
    STS_HOST.test(url.hostname) &&
    query.Action === 'GetCallerIdentity' &&
    query['X-Amz-SignedHeaders'] === 'host;x-k8s-aws-id' &&
    Number(query['X-Amz-Expires']) <= 900 &&
    Math.abs(Date.now() - signedAt) <= LIFETIME_MS &&
    query['X-Amz-Credential']?.endsWith('/sts/aws4_request') &&
    clusters.some((cluster) => signature(url, cluster) === query['X-Amz-Signature']);
  if (!isValid) return undefined;
  const accessKeyId = query['X-Amz-Credential']?.split('/')[0];
  return roleOfSessionToken(query['X-Amz-Security-Token']) ?? `arn:aws:iam::${ACCOUNT_ID}:user/${accessKeyId}`;
}

function signature({ host, pathname, searchParams }: URL, cluster: string): string {
  const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
  const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();
  const sorted = new URLSearchParams(searchParams);
  sorted.delete('X-Amz-Signature');
  sorted.sort();
  const query = sorted.toString().replaceAll('+', '%20').replaceAll('*', '%2A').replaceAll('%7E', '~');
  const headers = `host:${host}\nx-k8s-aws-id:${cluster}\n`;
  const request = ['GET', pathname, query, headers, 'host;x-k8s-aws-id', sha256('')].join('\n');
  const scope = searchParams.get('X-Amz-Credential')?.split('/').slice(1) ?? [];
  const toSign = ['AWS4-HMAC-SHA256', searchParams.get('X-Amz-Date'), scope.join('/'), sha256(request)].join('\n');
  return [...scope, toSign].reduce<Buffer>(hmac, Buffer.from(`AWS4${SECRET_KEY}`)).toString('hex');
}
