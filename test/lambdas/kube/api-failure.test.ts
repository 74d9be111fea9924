import { ApiFailure, failureOf } from '../../../lambdas/kube/client/api-failure.ts';

test.each([
  [422, 'ConfigMap "a" is invalid: []: Too long: may not be more than 1048576 bytes', /1 MiB\. Split it/],
  [422, 'metadata.annotations: Too long: must have at most 262144 bytes', /256 KiB in all\. Move/],
  [413, 'Request entity too large: limit is 3145728', /1\.5 MiB for one object.* Split it/],
  [500, 'etcdserver: request is too large', /1\.5 MiB for one object.* Split it/],
  [500, 'rpc error: desc = trying to send message larger than max (2500000 vs. 2097152)', /1\.5 MiB for one object/],
])('%d %j is final, and names the limit and the way out', (status, message, remedy) => {
  const failure = failureOf({ status, headers: {}, body: Buffer.from(JSON.stringify({ message })) }, 'ConfigMap/a');
  expect(failure).toBeInstanceOf(ApiFailure);
  expect(failure.message).toMatch(remedy);
});
