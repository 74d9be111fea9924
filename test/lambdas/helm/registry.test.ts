// A registry that is only a front for a mirror on another host.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { fetchChart } from '../../../lambdas/helm/chart/source.ts';
import { packChart, scopeFor } from './support/charts.ts';

const MANIFEST_TYPE = 'application/vnd.oci.image.manifest.v1+json';
const archives = ['1.0.0', '2.0.0'].map((version) => {
  const bytes = packChart({}, { version });
  return { version, bytes, digest: `sha256:${hash('sha256', bytes)}` };
});
const servers = [];
afterAll(() => {
  for (const server of servers) server.close();
});

async function serve(handle) {
  const server = http.createServer(handle);
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

async function startMirrored({ wantsToken = false, isEndless = false } = {}) {
  const authorizations = new Set();
  const mirror = await serve(({ url, headers }, response) => {
    authorizations.add(headers.authorization);
    if (url.startsWith('/token')) return response.end('{"token":"anonymous"}');
    if (wantsToken && !headers.authorization) {
      return response.writeHead(401, { 'www-authenticate': `Bearer realm="http://${mirror}/token"` }).end();
    }
    if (url.endsWith('/tags/list') || isEndless) {
      return response.writeHead(200, { link: '</copy/tags/list?last=1.0.0>; rel="next"' }).end('{"tags":["1.0.0"]}');
    }
    if (url === '/copy/tags/list?last=1.0.0') return response.end('{"tags":["2.0.0"]}');
    const { bytes, digest } = archives.find(({ version, digest }) => url.endsWith(version) || url.endsWith(digest));
    if (url.includes('/blobs/')) return response.end(bytes);
    if (headers.accept !== MANIFEST_TYPE) return response.writeHead(404).end();
    response.end(JSON.stringify({ layers: [{ mediaType: 'application/tar+gzip', digest }] }));
  });
  const front = await serve(({ url, headers }, response) => {
    if (!headers.authorization) return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    response.writeHead(307, { location: `http://${mirror}${url.replace('/v2/app', '/copy')}` }).end();
  });
  const properties = { Chart: `oci://${front}/app`, RepoCredentials: { Username: 'me', Password: 'pass-word' } };
  return { authorizations, pull: async () => (await fetchChart(scopeFor(), properties)).chart.metadata.version };
}

test('redirects are followed with Accept and without the password, through every page of tags', async () => {
  const { pull, authorizations } = await startMirrored();
  expect(await pull()).toBe('2.0.0');
  expect([...authorizations]).toEqual([undefined]);
});

test('a mirror that wants a token of its own is asked for one anonymously', async () => {
  const { pull, authorizations } = await startMirrored({ wantsToken: true });
  expect(await pull()).toBe('2.0.0');
  expect([...authorizations]).toEqual([undefined, 'Bearer anonymous']);
});

test('a list of tags with no end is refused, and no version is picked from a part of it', async () => {
  await expect((await startMirrored({ isEndless: true })).pull()).rejects.toThrow(/100 pages\. Set an exact Version/);
});

test('a loop of redirects ends', async () => {
  const host = await serve(({ url }, response) => response.writeHead(302, { location: url }).end());
  await expect(fetchChart(scopeFor(), { Chart: `oci://${host}/app:1` })).rejects.toThrow(/redirects lead nowhere/);
});
