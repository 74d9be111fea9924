// A real registry (crane) behind a front that adds TLS and logins, and a proxy that leads every host name to the front.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import { toolchainBin } from '../../../../scripts/toolchain.mjs';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

function makeCertificate(folder, hosts) {
  const [key, cert] = [join(folder, 'registry.key'), join(folder, 'registry.crt')];
  const names = ['IP:127.0.0.1', ...hosts.map((host) => `DNS:${host}`)].join();
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=registry'.split(' ');
  const more = ['-addext', `subjectAltName=${names}`, '-keyout', key, '-out', cert];
  execFileSync(join(toolchainBin('checks'), 'openssl'), [...args, ...more], { stdio: 'ignore' });
  return { key: readFileSync(key), cert: readFileSync(cert, 'utf8') };
}

async function startCrane() {
  const crane = spawn(join(toolchainBin('checks'), 'crane'), ['registry', 'serve', '--address', '127.0.0.1:0']);
  const port = await new Promise((resolve, reject) => {
    crane.on('exit', () => reject(new Error('crane ended before it listened')));
    crane.stderr.on(
      'data',
      (text) => /serving on port (\d+)/.test(text) && resolve(Number(/port (\d+)/.exec(text)[1])),
    );
  });
  return { port, stop: () => crane.kill() };
}

/** `logins` gives each host's `{ scheme: 'Basic' | 'Bearer', accepts(userAndPassword) }`. */
export async function startRegistry(folder, logins) {
  const blobHost = 'blobs.example.test';
  const hosts = [...Object.keys(logins).filter((host) => host !== '127.0.0.1'), blobHost];
  const tls = makeCertificate(folder, hosts);
  const crane = await startCrane();
  const requests = [];

  const front = https.createServer(tls, (request, response) => {
    const { host, authorization = '' } = request.headers;
    const login = logins[host.split(':')[0]];
    const given = authorization.startsWith('Basic ') ? atob(authorization.slice(6)) : undefined;
    requests.push({ host, url: request.url, authorization, given });
    if (request.url.startsWith('/token')) {
      return response.writeHead(login.accepts(given) ? 200 : 401).end('{"token":"registry-bearer-token"}');
    }
    if (
      login &&
      !(login.scheme === 'Basic' ? login.accepts(given) : authorization === 'Bearer registry-bearer-token')
    ) {
      const challenge = `${login.scheme} realm="https://${host}/token",service="${host}"`;
      return response.writeHead(401, { 'www-authenticate': challenge }).end();
    }
    // ECR hands blobs over to S3.
    if (host.includes('ecr') && request.url.includes('/blobs/')) {
      return response.writeHead(307, { location: `https://${blobHost}${request.url}` }).end();
    }
    const target = { host: '127.0.0.1', port: crane.port, path: request.url, headers: request.headers };
    http.get(target, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
  });
  const frontPort = await listen(front);

  const proxy = http.createServer().on('connect', (_request, client) => {
    const server = net.connect(frontPort, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    client.on('error', () => server.destroy()).pipe(server);
    server.on('error', () => client.destroy()).pipe(client);
  });
  const proxyUrl = `http://127.0.0.1:${await listen(proxy)}`;

  return {
    requests,
    blobHost,
    ca: tls.cert,
    plainHost: `127.0.0.1:${crane.port}`,
    tlsHost: `127.0.0.1:${frontPort}`,
    /** For a function: every host but loopback goes through the proxy. */
    env: { HTTPS_PROXY: proxyUrl, https_proxy: proxyUrl, NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' },
    stop() {
      crane.stop();
      proxy.close();
      front.close().closeAllConnections();
    },
  };
}
