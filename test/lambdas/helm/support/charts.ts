import { hash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar/raw';
import { Clock } from '../../../../lambdas/runtime/clock.ts';
import { Redactor } from '../../../../lambdas/runtime/redactor.ts';

export function tarOf(files) {
  const blocks = Object.entries(files).flatMap(([path, content]) => {
    const body = Buffer.from(content);
    const header = Buffer.alloc(512);
    new Header({ path, size: body.length, type: 'File', mode: 0o644, mtime: new Date(0) }).encode(header);
    return [header, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** A chart archive. A file that is not text or bytes is written as JSON, which is YAML too. */
export function packChart(files = {}, metadata = {}) {
  const all = { 'Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0', ...metadata }, ...files };
  const entries = Object.entries(all).map(([path, content]) => [
    `${metadata.name ?? 'app'}/${path}`,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  ]);
  return gzipSync(tarOf(Object.fromEntries(entries)));
}

export function scopeFor(ms = 30_000) {
  const now = Date.now();
  const logged = [];
  const record = (message) => logged.push(message);
  return {
    clock: new Clock({ startedAt: now, deadline: now + ms, pauseAt: now + ms, cutOffAt: now + ms + 2000 }),
    log: { info: record, warn: record, error: record },
    redactor: new Redactor(),
    logged,
  };
}

/** A chart repository on loopback. `files` may be changed while it runs. */
export async function serveRepository({ authorization } = {}) {
  const files = new Map();
  const requests = [];
  const entries = {};
  const server = http.createServer((request, response) => {
    requests.push({ url: request.url, authorization: request.headers.authorization });
    const body = files.get(request.url.split('?')[0]);
    if (authorization && request.headers.authorization !== authorization) response.writeHead(401).end();
    else response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    files,
    requests,
    /** Returns the archive's own URL. */
    publish(chartFiles, { name = 'app', version = '1.0.0', ...metadata } = {}) {
      const bytes = packChart(chartFiles, { name, version, ...metadata });
      const file = `${name}-${version}.tgz`;
      files.set(`/${file}`, bytes);
      entries[name] = [...(entries[name] ?? []), { version, urls: [file], digest: hash('sha256', bytes) }];
      files.set('/index.yaml', JSON.stringify({ apiVersion: 'v1', entries }));
      return `${url}/${file}`;
    },
    close() {
      server.close().closeAllConnections?.();
    },
  };
}
