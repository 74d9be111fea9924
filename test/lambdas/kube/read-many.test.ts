import { expect, test } from '@jest/globals';
import { Poller, readMany } from '../../../lambdas/kube/client/read-many.ts';

const refs = (count, prefix = 'ours') =>
  Array.from({ length: count }, (_, at) => ({ apiVersion: 'v1', kind: 'Secret', name: `${prefix}-${at}` }));

/** One collection, which records each call and every body that it hands out. */
function collectionOf(...groups) {
  const versions = new Map(groups.flat().map(({ name }) => [name, 1]));
  const [calls, bodies] = [[], []];
  const read = (name, metadataOnly) => {
    if (!metadataOnly) bodies.push(name);
    return { apiVersion: 'v1', kind: 'Secret', metadata: { name, resourceVersion: String(versions.get(name)) } };
  };
  const reader = {
    async get({ name }, { metadataOnly }) {
      calls.push('get');
      return versions.has(name) ? read(name, metadataOnly) : undefined;
    },
    async list(_, { metadataOnly, fieldSelector = '' }) {
      calls.push('list');
      const names = [...versions.keys()].filter((name) => !fieldSelector.split(',').includes(`metadata.name!=${name}`));
      return names.map((name) => read(name, metadataOnly));
    },
    async sample() {
      calls.push('sample');
      return { size: versions.size, items: [...versions.keys()].slice(0, 1).map((name) => read(name, true)) };
    },
  };
  return { reader, versions, calls, bodies };
}

test.each([
  // wanted, existing, neighbours, lists, gets
  [9, 9, 250, 0, 9],
  [100, 0, 1, 0, 0],
  [100, 0, 30, 1, 0],
  [100, 100, 0, 2, 0],
  [100, 100, 24, 2, 0],
  [100, 50, 60, 1, 100],
  [100, 100, 25, 0, 100],
  [100, 0, 20_000, 0, 100],
])('%i wanted, of which %i exist beside %i others, take %i lists and %i gets', async (...row) => {
  const [wanted, existing, neighbours, lists, gets] = row;
  const { reader, calls, bodies } = collectionOf(refs(neighbours, 'theirs'), refs(existing));
  const found = await readMany(reader, refs(wanted));
  const names = refs(existing).map(({ name }) => name);
  expect([...found.values()].map(({ metadata }) => metadata.name)).toEqual(names);
  expect(bodies).toEqual(names);
  expect(['list', 'get'].map((verb) => calls.filter((call) => call === verb).length)).toEqual([lists, gets]);
});

test('among neighbours, a poll takes turns while nothing changes, and reads all once everything has', async () => {
  const ours = refs(100);
  const { reader, versions, calls } = collectionOf(ours, refs(1000, 'theirs'));
  const poller = new Poller(reader);
  expect((await poller.poll(ours)).size).toBe(100);

  const reached = new Set();
  for (let round = 0; round < 13; round++) {
    calls.length = 0;
    for (const key of (await poller.poll(ours)).keys()) reached.add(key);
    expect(calls).toHaveLength(9);
  }
  expect(reached.size).toBe(100);

  for (const { name } of ours) versions.set(name, 2);
  expect((await poller.poll(ours)).size).toBe(100);
});
