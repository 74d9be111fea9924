import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from '@jest/globals';
import { listen } from '../../../cli/sandbox/http.ts';
import { download, gunzipIfNeeded } from '../../../lambdas/aws/download.ts';
import { Failure, TransientFailure, Unreachable } from '../../../lambdas/runtime/errors.ts';
import { startHarness, unique } from '../../support/index.ts';
import { failureOf, newScope } from './scope.ts';

const { aws, sandbox } = await startHarness();
Object.assign(process.env, aws.env);
const { ca, certFile, keyFile } = sandbox.description;
const options = { what: 'the manifest', maxBytes: 1024 * 1024 };

function answer(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  if (pathname === '/redirect') response.writeHead(302, { location: searchParams.get('to') }).end();
  else if (pathname === '/loop') response.writeHead(307, { location: '/loop' }).end();
  else if (pathname === '/whoami') response.end(request.headers.authorization ?? 'nobody');
  else if (pathname === '/large') response.end(Buffer.alloc(options.maxBytes + 1));
  else if (pathname !== '/silent') response.writeHead(Number(pathname.slice(1))).end();
}
const [plain, other] = [await listen(answer), await listen(answer)];
const secure = await listen(answer, { cert: readFileSync(certFile), key: readFileSync(keyFile) });
afterAll(() => Promise.all([plain.close(), other.close(), secure.close()]));

const text = async (url, more = {}) => String(await download(newScope(), url, { ...options, ...more }));

test('credentials follow a redirect within the origin, and never to another', async () => {
  const login = { username: 'me', password: 'p@ss' };
  const withLogin = plain.url.replace('//', '//me:p%40ss@');
  expect(await text(`${plain.url}/redirect?to=/whoami`, login)).toBe(`Basic ${btoa('me:p@ss')}`);
  expect(await text(`${withLogin}/redirect?to=/whoami`)).toBe(`Basic ${btoa('me:p@ss')}`);
  expect(await text(`${plain.url}/redirect?to=${other.url}/whoami`, login)).toBe('nobody');
  expect(await text(`${withLogin}/redirect?to=${other.url}/whoami`)).toBe('nobody');
});

test('a private certificate authority is trusted only when it is given', async () => {
  expect(await text(`${secure.url}/whoami`, { caBundle: ca })).toBe('nobody');
  await expect(text(`${secure.url}/whoami`)).rejects.toThrow(/TLS with .* failed/);
});

test('a redirect may not drop from https, leave HTTP or go on for ever', async () => {
  await expect(text(`${secure.url}/redirect?to=${plain.url}/whoami`, { caBundle: ca })).rejects.toThrow(
    'to plain http',
  );
  await expect(text(`${plain.url}/redirect?to=s3://bucket/key`)).rejects.toThrow('not an HTTP(S) URL');
  await expect(text(`${plain.url}/loop`)).rejects.toThrow('more than 10 redirects');
});

test.each([
  ['403', false, 'signed URL has expired'],
  ['404', false, 'not found'],
  ['503', true, 'HTTP 503'],
  ['large', false, 'limit of 1 MiB'],
  ['silent', true, 'timed out'],
])('the failure of /%s names the file without its signature', async (path, isTransient, cause) => {
  const url = `${plain.url.replace('//', '//me:hunter2@')}/${path}?X-Amz-Signature=0123456789abcdef`;
  const error = await failureOf(download(newScope(path === 'silent' ? 300 : undefined), url, options));
  expect(error).toBeInstanceOf(Failure);
  expect(error instanceof TransientFailure).toBe(isTransient);
  expect(error instanceof Unreachable).toBe(path === 'silent');
  expect(error.message).toContain(`manifest ${plain.url}/${path}`);
  expect(error.message).toContain(cause);
  expect(error.message).not.toMatch(/hunter2|0123456789abcdef/);
});

test('an S3 key is taken literally, and a missing or oversized object is named', async () => {
  const url = `s3://${unique('files')}/a b/c+d%20é?.yaml`;
  await sandbox.putObject(url, 'x'.repeat(2000));
  expect(await text(url)).toHaveLength(2000);
  await expect(text(url, { maxBytes: 1999 })).rejects.toThrow('limit of 1999 bytes');
  const missing = await failureOf(text(`${url}.gone`));
  expect(missing.message).toMatch(/^Cannot read the manifest s3:.*NoSuchKey.*Check the key/);
});

test('a bucket in another region is followed there', async () => {
  const bucket = unique('far');
  await sandbox.putObject(`s3://${bucket}/file`, 'from afar');
  const body = '<Error><Code>PermanentRedirect</Code></Error>';
  const moved = { status: 301, headers: { 'x-amz-bucket-region': 'eu-west-1' }, body };
  aws.serve('s3', ({ url, region }) => (url.pathname.includes(bucket) && region !== 'eu-west-1' ? moved : undefined));
  expect(await text(`s3://${bucket}/file`)).toBe('from afar');
});

test('gzip is unpacked up to the limit, and other bytes pass untouched', () => {
  const full = Buffer.alloc(options.maxBytes, 'a');
  expect(gunzipIfNeeded(full, options)).toBe(full);
  expect(gunzipIfNeeded(gzipSync(full), options).equals(full)).toBe(true);
  expect(() => gunzipIfNeeded(gzipSync(`${full}a`), options)).toThrow('limit of 1 MiB once unpacked');
  expect(() => gunzipIfNeeded(gzipSync(full).subarray(0, 50), options)).toThrow('damaged gzip');
});
