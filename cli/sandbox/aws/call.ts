import type { IncomingMessage } from 'node:http';
import type { AwsCall } from '../types.ts';

type Request = Omit<AwsCall, 'operation'>;

const REST_OPERATIONS: [route: RegExp, operation: string][] = [
  [/^lambda POST \/2015-03-31\/functions\/[^/]+\/invocations$/, 'Invoke'],
  [/^lambda GET \/2015-03-31\/functions\/[^/]+\/configuration$/, 'GetFunctionConfiguration'],
  [/^lambda GET \/2015-03-31\/functions\/[^/]+$/, 'GetFunction'],
  [/^eks GET \/clusters\/[^/]+$/, 'DescribeCluster'],
  [/^s3 GET \/[^/]+\/./, 'GetObject'],
  [/^s3 HEAD \/[^/]+\/./, 'HeadObject'],
  [/^s3 HEAD /, 'HeadBucket'],
  [/^s3 PUT \/[^/]+\/?$/, 'CreateBucket'],
];
const S3_QUERIES = {
  'list-type': 'ListObjectsV2',
  versions: 'ListObjectVersions',
  delete: 'DeleteObjects',
  location: 'GetBucketLocation',
};

export function readCall(
  { method = 'GET', url: path = '/', headers }: Pick<IncomingMessage, 'method' | 'url' | 'headers'>,
  body: Buffer,
): AwsCall {
  const url = new URL(`http://${headers.host}${path}`);
  const credential = /Credential=([^,\s]+)/.exec(headers.authorization ?? '')?.[1];
  const scope = credential ?? url.searchParams.get('X-Amz-Credential') ?? '';
  const [accessKeyId = '', , region = '', service = ''] = scope.split('/');
  const request = { service, region, accessKeyId, method, url, headers, body };
  return { ...request, operation: operationOf(request) };
}

function operationOf({ service, method, url, headers, body }: Request): string {
  const target = headers['x-amz-target'];
  if (target) return String(target).replace(/.*\./, '');
  const form = headers['content-type']?.startsWith('application/x-www-form-urlencoded') ? body.toString() : url.search;
  const route = `${service} ${method} ${url.pathname}`;
  return (
    new URLSearchParams(form).get('Action') ??
    url.searchParams.get('x-id') ??
    Object.entries(S3_QUERIES).find(([key]) => url.searchParams.has(key))?.[1] ??
    REST_OPERATIONS.find(([pattern]) => pattern.test(route))?.[1] ??
    `${method} ${url.pathname}`
  );
}
