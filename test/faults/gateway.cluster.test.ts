import { expect, test } from '@jest/globals';
import { SIMULATE } from '../../cli/sandbox/simulator/behaviour.ts';
import { first, succeeds } from '../support/index.ts';
import { awsError, configMap, expectTimelyFailure, HURRIED, isWorkerCall, kubeError, scenario } from './scenario.ts';

function loadBalancer(behaviour) {
  const metadata = { name: 'web', annotations: { [SIMULATE]: behaviour } };
  return { apiVersion: 'v1', kind: 'Service', metadata, spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } };
}

test.concurrent('a wait longer than the functions live is handed over, and no worker sees the ResponseURL', async () => {
  const { h, resource, Namespace } = await scenario({ timeoutSeconds: 20 });
  await succeeds(resource.create({ Namespace, Manifest: loadBalancer('slow-22'), Wait: true }));
  const runsOf = (name) => h.lambda.invocations.filter(({ functionName }) => functionName === name);
  expect(runsOf('gateway').length).toBeGreaterThan(1);
  expect(h.lambda.invocations.filter(({ result }) => result?.functionError)).toEqual([]);
  for (const { event } of runsOf('manifest')) expect(event).not.toContain('X-Amz-Signature');
  expect(h.logs()).not.toContain('X-Amz-Signature');
});

test.concurrent('a gateway that cannot hand over answers before it dies', async () => {
  const { h, resource, Namespace } = await scenario({ timeoutSeconds: 20 });
  await h.proxyAws((call) =>
    call.operation === 'Invoke' && !isWorkerCall(call) ? awsError(500, 'ServiceException') : undefined,
  );
  const answer = await resource.create({ Namespace, Manifest: loadBalancer('pending'), Wait: true });
  expectTimelyFailure(answer, /gateway could not invoke itself/);
  await succeeds(resource.delete());
  expect(await h.get(`/api/v1/namespaces/${Namespace}/services/web`)).toBeUndefined();
});

test.concurrent('ServiceTimeout wins over a longer TimeoutMinutes, counted from when the event was issued', async () => {
  const { h, resource, Namespace } = await scenario();
  const properties = { ClusterName: 'sandbox', Namespace, Manifest: JSON.stringify(loadBalancer('pending')) };
  const ResourceProperties = { ...properties, Wait: 'true', TimeoutMinutes: '30', ServiceTimeout: '120' };
  const requestedAt = new Date(Date.now() - 100_000);
  const answer = await h.send({ ...resource.identity, RequestType: 'Create', ResourceProperties }, { requestedAt });
  expectTimelyFailure(answer, `Service/${Namespace}/web`);
  expect(Date.now()).toBeLessThan(requestedAt.getTime() + 120_000);
});

test.concurrent('a gateway that dies once is run again by Lambda', async () => {
  const { h, resource, declaring, stored } = await scenario();
  await h.proxyAws(first(1, { loseReply: () => h.lambda.kill('gateway') }, isWorkerCall));
  await succeeds(resource.create(declaring('a')));
  expect(await stored()).toEqual(['a']);
});

test.concurrent('a gateway that dies for good is answered for, and the rollback removes what it made', async () => {
  const { h, resource, declaring, stored } = await scenario();
  const aws = await h.proxyAws((call) =>
    isWorkerCall(call) ? { loseReply: () => h.lambda.kill('gateway') } : undefined,
  );
  expectTimelyFailure(await resource.create(declaring('a')), /gateway.*killed/);
  expect(await stored()).toEqual(['a']);
  aws.hook = undefined;
  await succeeds(resource.delete());
  expect(await stored()).toEqual([]);
});

test.concurrent.each([
  ['503', 3, { status: 503 }],
  ['a reset', 3, 'reset'],
  ['a black hole', 1, 'blackhole'],
  ['403', 3, { status: 403 }],
])('a response that meets %s is sent again, without doing the work again', async (_name, times, fault) => {
  const { h, resource, declaring } = await scenario();
  h.responses.hook = first(times, fault);
  await succeeds(resource.create(declaring('a')));
  expect(h.responses.requests).toHaveLength(times + 1);
  expect(h.lambda.invocations.filter(({ functionName }) => functionName === 'manifest')).toHaveLength(1);
});

test.concurrent('a response URL that always refuses ends the chain of invocations', async () => {
  const { h, resource, declaring } = await scenario();
  h.responses.hook = () => ({ status: 403 });
  await expect(resource.create(declaring('a'))).rejects.toThrow(/Could not answer CloudFormation: HTTP 403/);
  expect(h.logs()).not.toContain('X-Amz-Signature');
});

test.concurrent('20 KB of multi-byte error text is cut to one clean line, cause first', async () => {
  const { h, resource, declaring, Namespace } = await scenario();
  const denial = `admission webhook "policy" denied the request: ${'拒否\n🙅"\u0007'.repeat(1600)}`;
  const api = await h.proxyApi(({ method, path }) =>
    method !== 'GET' && path.includes('/loud') ? kubeError(400, 'BadRequest', denial) : undefined,
  );
  const answer = await resource.create({ ...api.access, ...declaring('loud'), ...HURRIED });
  expectTimelyFailure(answer, /Logs: \/aws\/lambda\/manifest /);
  expect(answer.Reason.slice(0, 200)).toMatch(new RegExp(`ConfigMap/${Namespace}/loud.*denied the request: 拒否`));
  expect(answer.Reason).not.toMatch(/[\p{Cc}\uFFFD]/u);
  expect(answer.Reason.isWellFormed()).toBe(true);
});

test.concurrent('an event near the size limit survives a hand-over', async () => {
  const { h, resource, Namespace, stored } = await scenario();
  const aws = await h.proxyAws(first(2, awsError(429, 'TooManyRequestsException'), isWorkerCall));
  const Manifest = ['a', 'b'].map((name) => ({ ...configMap(name), data: { text: 'lorem ipsum '.repeat(43_600) } }));
  await succeeds(resource.create({ Namespace, Manifest }));
  expect(aws.requests.some((call) => call.operation === 'Invoke' && !isWorkerCall(call))).toBe(true);
  expect(await stored()).toEqual(['a', 'b']);
});
