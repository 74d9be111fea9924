import { expect, test } from '@jest/globals';
import { differencesOf } from '../../../cli/try/differences.ts';
import { configMap, file, runCli } from '../command.ts';

test('with --disable-rollback a stack that fails stays, and the next version retries it', async () => {
  const version = (name, second) => {
    const Manifest = [configMap('first'), configMap(second)];
    const Properties = { ServiceToken: { 'Fn::ImportValue': 'gateway' }, ClusterName: 'prod', Manifest };
    return file(`${name}.json`, { Resources: { App: { Type: 'Custom::KubeManifest', Properties } } });
  };
  const versions = ['Not Valid', 'second', 'Not Valid'].map((second, n) => version(`retry${n}`, second));
  const { code, stdout } = await runCli(['try', ...versions, '--disable-rollback', '--json']);
  const { operations, leftovers } = JSON.parse(stdout);
  expect(operations.map(({ status }) => status)).toEqual([
    'CREATE_FAILED',
    'UPDATE_COMPLETE',
    'UPDATE_FAILED',
    'DELETE_COMPLETE',
  ]);
  expect({ code, leftovers }).toEqual({ code: 1, leftovers: [] });
});

test('a rehearsal names each way in which an object differs, and leaves records out', () => {
  const object = (name, uid = name, value = 'one') => ({ kind: 'Secret', metadata: { name, uid }, data: { value } });
  const before = ['a', 'b', 'c', 'same'].map((name) => object(name));
  const after = [object('b', 'other'), object('c', 'c', 'two'), object('d'), object('same'), object('cfn-kube-undo-1')];
  expect(differencesOf(before, after)).toEqual([
    { object: 'Secret/a', change: 'deleted' },
    { object: 'Secret/b', change: 'made again' },
    { object: 'Secret/c', change: 'changed' },
    { object: 'Secret/d', change: 'new' },
  ]);
});
