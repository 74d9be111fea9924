import { once } from 'node:events';
import net from 'node:net';
import { expect, test } from '@jest/globals';
import { freePort } from '../../cli/sandbox/http.ts';
import { eventually, first, succeeds, unique } from '../support/index.ts';
import { expectTimelyFailure, FORBIDDEN, HURRIED, kubeError, scenario } from './scenario.ts';

const HTML = { 'content-type': 'text/html' };

test.concurrent.each([
  ['a reset', 'reset'],
  ['a lost reply', { loseReply: () => {} }],
  ['a slow reply', { delayMs: 150 }],
  ['429', kubeError(429, 'TooManyRequests')],
  ['500', kubeError(500, 'InternalError', 'etcdserver: leader changed')],
  ["a load balancer's 502 page", { status: 502, headers: HTML, body: '<h1>Bad Gateway</h1>' }],
])('create, update and delete succeed when each distinct call first meets %s', async (_name, fault) => {
  const { h, resource, declaring, stored } = await scenario();
  const seen = new Set();
  const api = await h.proxyApi(({ method, path }) => (seen.size < seen.add(method + path).size ? fault : undefined));
  await succeeds(resource.create({ ...api.access, ...declaring('a', 'b') }));
  expect(await stored()).toEqual(['a', 'b']);
  await succeeds(resource.update({ ...api.access, ...declaring('b', 'c') }));
  expect(await stored()).toEqual(['b', 'c']);
  await succeeds(resource.delete());
  expect(await stored()).toEqual([]);
});

test.concurrent.each([
  ['times out', 'blackhole', /Kubernetes API.*timed out/],
  ['resets', 'reset', /Kubernetes API/],
  ['fails', kubeError(500, 'InternalError', 'etcd is down'), /etcd is down/],
  ['throttles', kubeError(429, 'TooManyRequests', 'Too many requests'), /Too many requests/],
  ['rejects the token', kubeError(401, 'Unauthorized'), /access entry/],
  ['forbids', FORBIDDEN, /cannot get/],
  ["gives a proxy's 404 page", { status: 404, headers: HTML, body: '<h1>Not Found</h1>' }, /404/],
  ["gives a portal's page", { status: 200, headers: HTML, body: '<h1>Sign in</h1>' }, /Kubernetes API/],
])('an API that only %s is no proof of deletion', async (_name, fault, reason) => {
  const { h, resource, declaring, stored } = await scenario();
  const api = await h.proxyApi();
  await succeeds(resource.create({ ...api.access, ...declaring('a') }));
  api.hook = () => fault;
  const answer = await resource.delete({ ResourceProperties: { ...resource.properties, ...HURRIED } });
  expectTimelyFailure(answer, reason, /retain/i);
  api.hook = undefined;
  await succeeds(resource.delete());
  expect(await stored()).toEqual([]);
});

test.concurrent('an API that refuses connections is named, and the rollback does not need it', async () => {
  const { h, resource, declaring } = await scenario();
  const [ClusterName, address] = [unique('down'), `127.0.0.1:${await freePort()}`];
  h.aws.clusterOverrides.set(ClusterName, { endpoint: `https://${address}` });
  const answer = await resource.create({ ClusterName, ...declaring('a'), ...HURRIED });
  expectTimelyFailure(answer, `Kubernetes API at ${address}`, /security group/);
  await succeeds(resource.delete());
});

test.concurrent('a connection that never comes up meets the connect timeout', async () => {
  const { h, resource, declaring } = await scenario();
  const silent = net
    .createServer((socket) =>
      socket
        .resume()
        .on('error', () => {})
        .unref(),
    )
    .unref();
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const ClusterName = unique('silent');
  h.aws.clusterOverrides.set(ClusterName, { endpoint: `https://127.0.0.1:${silent.address().port}` });
  const answer = await resource.create({ ClusterName, ...declaring('a'), ...HURRIED });
  silent.close();
  expectTimelyFailure(answer, /Kubernetes API.*timed out/);
  expect(answer.Reason + h.logs()).toContain('no connection in 5s');
});

test.concurrent('a write that is never answered is made again', async () => {
  const { h, resource, declaring, stored } = await scenario({ timeoutSeconds: 20 });
  const api = await h.proxyApi(first(1, 'blackhole', ({ isWrite }) => isWrite));
  await succeeds(resource.create({ ...api.access, ...declaring('a') }));
  expect(await stored()).toEqual(['a']);
  expect(h.lambda.invocations.filter(({ result }) => result?.functionError)).toEqual([]);
});

test.concurrent.each([429, 503])('Retry-After on a %d is honoured', async (status) => {
  const { h, resource, declaring } = await scenario();
  const api = await h.proxyApi(first(1, kubeError(status, 'Busy', 'busy', { 'retry-after': '3' }), (r) => r.isWrite));
  await succeeds(resource.create({ ...api.access, ...declaring('a') }));
  const [refused, again] = api.requests.filter(({ isWrite }) => isWrite);
  expect(again.at - refused.at).toBeGreaterThanOrEqual(2990);
});

test.concurrent('a token that expires in mid-request is signed anew', async () => {
  const { h, resource, declaring, stored } = await scenario();
  let expired: string | undefined;
  const api = await h.proxyApi(({ isWrite, headers }) => {
    if (isWrite) expired ??= headers.authorization;
    return headers.authorization === expired ? kubeError(401, 'Unauthorized') : undefined;
  });
  await succeeds(resource.create({ ...api.access, ...declaring('a') }));
  expect(api.requests.map(({ status }) => status)).toContain(401);
  expect(await stored()).toEqual(['a']);
});

test.concurrent('a grant that is not yet in force is waited for', async () => {
  const { h, resource, declaring, Namespace } = await scenario();
  const RoleArn = `arn:aws:iam::123456789012:role/${unique('limited')}`;
  const api = await h.proxyApi();
  const answer = resource.create({ ...api.access, RoleArn, StateNamespace: Namespace, ...declaring('a') });
  await eventually(() => api.requests.some(({ status }) => status === 403));
  await h.kube.call('POST', `/apis/rbac.authorization.k8s.io/v1/namespaces/${Namespace}/rolebindings`, {
    metadata: { name: 'late' },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name: RoleArn }],
  });
  await succeeds(answer);
});
