import { expect, test } from '@jest/globals';
import { advanced, isSuperseded, mergeTombstones, withSuperseded } from '../../../lambdas/state/fence.ts';

const fence = { request: 'b', requestedAt: 200, pastRequests: ['a'] };
const tombstone = { deletedAt: 200, requests: ['a'] };

test.each([
  ['the first request', 'a', 100, undefined, undefined, false],
  ['the newest request again, whatever its time', 'b', 100, fence, undefined, false],
  ['a later request', 'c', 300, fence, undefined, false],
  ['another request of the same moment', 'c', 200, fence, undefined, false],
  ['an earlier request', 'c', 100, fence, undefined, true],
  ['a past request that looks later', 'a', 300, fence, undefined, true],
  ['a request from before the Delete', 'c', 100, undefined, tombstone, true],
  ['a deleted request that looks later', 'a', 300, undefined, tombstone, true],
  ['a new Create after the Delete', 'c', 300, undefined, tombstone, false],
  ['a request that wrote its record after its own Delete', 'b', 100, fence, tombstone, true],
])('%s', (_name, request, requestedAt, known, mark, expected) => {
  expect(isSuperseded({ request, requestedAt }, known, mark)).toBe(expected);
});

test.each([
  [undefined, 'a', { request: 'a', requestedAt: 300, pastRequests: [] }],
  [fence, 'b', fence],
  [fence, 'c', { request: 'c', requestedAt: 300, pastRequests: ['a', 'b'] }],
])('the fence %j advances to %s', (before, request, after) => {
  expect(advanced(before, { request, requestedAt: 300 })).toEqual(after);
});

test.each([
  ['a', undefined],
  ['b', undefined],
  ['late', { ...fence, pastRequests: ['a', 'late'] }],
])('noting the superseded request %s', (request, expected) => {
  expect(withSuperseded(fence, request)).toEqual(expected);
});

test('a fence remembers the last 20 requests', () => {
  const ids = Array.from({ length: 30 }, (_, index) => `r${index}`);
  const last = ids.reduce((known, request) => advanced(known, { request, requestedAt: 1 }), undefined);
  expect(last.pastRequests).toEqual(ids.slice(9, 29));
});

test('a repeated Delete adds to the tombstone', () => {
  expect(mergeTombstones({ ...tombstone, paths: ['/api/x'] }, { deletedAt: 100, requests: ['b', 'a'] })).toEqual({
    deletedAt: 200,
    requests: ['a', 'b'],
    paths: ['/api/x'],
  });
});
