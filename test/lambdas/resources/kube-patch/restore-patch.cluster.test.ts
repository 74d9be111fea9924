import { expect, test } from '@jest/globals';
import { newStackId, reasonOf, startHarness, succeeds } from '../../../support/index.ts';
import { patchTargets } from './targets.ts';

const harness = await startHarness();
const targets = await patchTargets(harness);
const ARGS = '/spec/template/spec/containers/0/args';
const argsOf = async (target) => (await target.read()).spec.template.spec.containers[0].args;

const add = (at, value) => [{ op: 'add', path: `${ARGS}/${at}`, value }];
const remove = (at) => [{ op: 'remove', path: `${ARGS}/${at}` }];
const CASES = [
  ['appends', 'json', add('-', 'c'), remove(2), ['a', 'b', 'c'], ['a', 'b']],
  ['removes an item', 'json', remove(0), add(0, 'a'), ['b'], ['a', 'b']],
  ['removes a field for good', 'json', [{ op: 'remove', path: ARGS }], {}, undefined, undefined],
  [
    'is restored to something else',
    'strategic',
    ...[['x'], ['y']].map((args) => ({ spec: { template: { spec: { containers: [{ name: 'web', args }] } } } })),
    ['x'],
    ['y'],
  ],
];

function inStack(status) {
  const stackId = newStackId();
  if (status) harness.aws.stacks.set(stackId, { status });
  return harness.resource('Custom::KubePatch', { stackId });
}

test.concurrent.each(CASES.flatMap((row) => [false, true].map((isApplied) => [row[0], isApplied, ...row.slice(1)])))(
  'a patch that %s is applied once, and RestorePatch on Delete (kubectl came first: %s)',
  async (_, isApplied, PatchType, patch, restore, patched, restored) => {
    const target = await targets.deployment();
    const [Patch, RestorePatch] = [patch, restore].map((each) => JSON.stringify(each));
    const { Name, Namespace } = target.properties;
    if (isApplied) await harness.kubectl(['patch', Name, '-n', Namespace, '--type', PatchType, '-p', Patch]);
    const resource = inStack('DELETE_IN_PROGRESS');
    await succeeds(resource.create({ ...target.properties, PatchType, Patch, RestorePatch }));
    expect(await argsOf(target)).toEqual(patched);
    await succeeds(resource.delete());
    expect(await argsOf(target)).toEqual(restored);
    expect(await targets.records(target)).toEqual([]);
  },
);

test.concurrent.each(['UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS', undefined])(
  'where the stack is %s, Delete puts back only what the resource overwrote',
  async (status) => {
    const target = await targets.configMap({ a: 'patched', b: '0' });
    const resource = inStack(status);
    const patches = { Patch: { data: { a: 'patched', b: '1' } }, RestorePatch: { data: { a: 'gone', b: 'gone' } } };
    await succeeds(resource.create({ ...target.properties, ...patches }));
    await succeeds(resource.delete());
    expect(await target.read()).toEqual(target.original);
  },
);

test.concurrent('a RestorePatch of the wrong form fails the Create, before any write', async () => {
  const target = await targets.configMap();
  const properties = { ...target.properties, Patch: { data: { a: '1' } }, RestorePatch: remove(0) };
  expect(await reasonOf(inStack().create(properties))).toMatch(/^RestorePatch: .*must be a map/);
  expect(await target.read()).toEqual(target.original);
});
