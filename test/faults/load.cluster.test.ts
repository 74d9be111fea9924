import { expect, test } from '@jest/globals';
import { succeeds } from '../support/index.ts';
import { kubeError, scenario } from './scenario.ts';

test('30 resources at once succeed with a concurrency of 10 and a throttling API', async () => {
  const { h, declaring, stored } = await scenario({ concurrency: 10 });
  const api = await h.proxyApi(() => (api.requests.length % 7 === 0 ? kubeError(429, 'TooManyRequests') : undefined));
  const names = Array.from({ length: 30 }, (_, index) => `map-${index + 10}`);
  const resources = names.map(() => h.resource());

  const created = resources.map((resource, index) => resource.create({ ...api.access, ...declaring(names[index]) }));
  for (const answer of await Promise.all(created)) await succeeds(answer);
  expect(await stored()).toEqual(names);
  expect(h.logs('gateway')).toContain('throttled');

  for (const answer of await Promise.all(resources.map((resource) => resource.delete()))) await succeeds(answer);
  expect(await stored()).toEqual([]);
  expect(h.answers).toHaveLength(60);
});
