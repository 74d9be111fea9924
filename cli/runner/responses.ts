// The bucket that custom resources PUT their answers to, and what CloudFormation demands of an answer.
import { randomBytes } from 'node:crypto';
import { isJsonObject, type Json } from '../../lambdas/contract/json.ts';
import type { ResourceRequest } from '../../lambdas/contract/request.ts';
import { listen, respondWith } from '../sandbox/http.ts';
import type { ProviderResult } from './types.ts';

export interface ResponseBucket {
  expect(request: ResourceRequest): { url: string; result: Promise<ProviderResult> };
  close(): Promise<void>;
}

export async function startResponseBucket(): Promise<ResponseBucket> {
  const waiting = new Map<string, (body: Buffer) => void>();
  const server = await listen(
    respondWith(({ method, url = '', headers }, body) => {
      const accept = waiting.get(url);
      // S3 refuses a presigned PUT whose path, query or content type differs from what was signed.
      if (method !== 'PUT' || !accept || headers['content-type']) return { status: 403, body: 'SignatureDoesNotMatch' };
      accept(body);
      return { status: 200 };
    }),
  );
  return {
    close: server.close,
    expect(request) {
      const path = presignedPath(request);
      const body = new Promise<Buffer>((resolve) => waiting.set(path, resolve));
      return { url: server.url + path, result: body.then((bytes) => resultOf(bytes, request)) };
    },
  };
}

function presignedPath({ StackId, LogicalResourceId, RequestId }: ResourceRequest): string {
  const query = new URLSearchParams({
    'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
    'X-Amz-Date': new Date().toISOString().replace(/[-:]|\.\d+/g, ''),
    'X-Amz-Expires': '7200',
    'X-Amz-Signature': randomBytes(32).toString('hex'),
  });
  return `/${encodeURIComponent(`${StackId}|${LogicalResourceId}|${RequestId}`).replaceAll('%2F', '/')}?${query}`;
}

function resultOf(bytes: Buffer, request: ResourceRequest): ProviderResult {
  if (bytes.length > 4096) return { failure: 'Response object is too long' };
  const answer = parsed(bytes);
  if (!isJsonObject(answer)) return { failure: 'The response is not a JSON object' };
  const { Status, Reason, PhysicalResourceId: physicalId, Data, NoEcho } = answer;
  const mismatch = (['StackId', 'RequestId', 'LogicalResourceId'] as const).find((key) => answer[key] !== request[key]);
  if (mismatch) return { failure: `The response's ${mismatch} is not the request's` };
  if (typeof physicalId !== 'string' || physicalId === '' || Buffer.byteLength(physicalId) > 1024) {
    return { failure: 'Invalid PhysicalResourceId' };
  }
  if (Status !== 'SUCCESS')
    return { physicalId, failure: typeof Reason === 'string' && Reason ? Reason : 'No reason was given' };
  if (request.RequestType === 'Delete' && physicalId !== request.PhysicalResourceId) {
    return { failure: 'The physical id changed during a Delete' };
  }
  return { physicalId, attributes: isJsonObject(Data) ? Data : {}, noEcho: NoEcho === true || NoEcho === 'true' };
}

function parsed(bytes: Buffer): Json | undefined {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}
