import { expect, test } from '@jest/globals';
import { beginProgress, graceMs } from '../../../lambdas/runtime/deadline.ts';

const now = Date.parse('2026-01-01T12:00:00.500Z');
const requestWith = (ResourceProperties, ResourceType = 'Custom::KubeManifest') => ({
  RequestType: 'Create',
  ResourceType,
  ResourceProperties,
});
const secondsFor = (request, url = '') => (beginProgress(request, url, now).deadline - now) / 1000;

test.each([
  [requestWith({}), 900],
  [requestWith({}, 'Custom::HelmRelease'), 3300],
  [requestWith({ TimeoutMinutes: '0.5' }), 30],
  [requestWith({ TimeoutMinutes: 'soon' }), 900],
  [requestWith({ TimeoutMinutes: '600' }), 3555],
  [requestWith({ Timeout: '20' }, 'Custom::KubeGet'), 20],
])('%j may take %i s', (request, seconds) => {
  expect(secondsFor(request)).toBe(seconds);
});

test.each([1, 10, 60, 300, 3600])(
  'the deadline and its grace end before a ServiceTimeout of %i s',
  (ServiceTimeout) => {
    const request = requestWith({ ServiceTimeout: String(ServiceTimeout), TimeoutMinutes: '60' });
    expect(secondsFor(request) + graceMs(request) / 1000).toBeLessThan(ServiceTimeout);
  },
);

test('time spent in the queue counts against ServiceTimeout, and dates the request', () => {
  const url = 'https://example.com/x?X-Amz-Date=20260101T115500Z';
  expect(secondsFor(requestWith({ ServiceTimeout: '600' }), url)).toBeLessThan(300);
  expect(beginProgress(requestWith({}), url, now).requestedAt).toBe(Date.parse('2026-01-01T11:55:00.999Z'));
});
