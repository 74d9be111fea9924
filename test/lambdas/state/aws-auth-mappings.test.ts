import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { withMappings } from '../../../lambdas/state/aws-auth/mappings.ts';

const [NODES, ADMIN, USER] = ['role/nodes', 'role/admin', 'user/ann'].map(
  (name) => `arn:aws:iam::123456789012:${name}`,
);
const mapRoles = `# made by EKS
- groups:
    - system:nodes
  rolearn: ${NODES}
  username: system:node:{{EC2PrivateDNSName}}
`;
const original = { data: { mapRoles, mapAccounts: '- "012345678901"\n' }, mapped: {} };
const [nodeEntry] = parse(mapRoles);

const declare = (state, owner, arn, groups, username = 'ours') =>
  withMappings(state, owner, new Map(arn ? [[arn, { username, groups }]] : []));
const roles = ({ data }) => parse(data.mapRoles);
const edited = (state, change) => ({
  ...state,
  data: { ...state.data, mapRoles: JSON.stringify(change(roles(state))) },
});

test('adding, changing and removing a mapping leaves the rest as it was written', () => {
  const added = declare(original, 'a', ADMIN, ['yes', '007']);
  expect(parse(added.data.mapRoles, { version: '1.1' })).toEqual([
    nodeEntry,
    { rolearn: ADMIN, username: 'ours', groups: ['yes', '007'] },
  ]);
  const changed = declare(added, 'a', USER, ['dev']);
  expect(changed.data.mapRoles).toBe(mapRoles);
  expect(parse(changed.data.mapUsers)).toEqual([{ userarn: USER, username: 'ours', groups: ['dev'] }]);
  expect(declare(changed, 'a')).toEqual(original);
});

test('an entry that was there before us comes back', () => {
  const overridden = declare(original, 'a', NODES, ['dev']);
  expect(roles(overridden)).toEqual([{ rolearn: NODES, username: 'ours', groups: ['dev'] }]);
  expect(roles(declare(overridden, 'a'))).toEqual([nodeEntry]);
});

test('two resources that map one ARN share an entry, which goes with the last', () => {
  const both = declare(declare(original, 'a', ADMIN, ['one']), 'b', ADMIN, ['two']);
  expect(roles(both)).toEqual([nodeEntry, { rolearn: ADMIN, username: 'ours', groups: ['one', 'two'] }]);
  expect(roles(declare(both, 'a'))[1].groups).toEqual(['two']);
  expect(roles(declare(both, 'b'))[1].groups).toEqual(['one']);
  expect(declare(declare(both, 'a'), 'b')).toEqual(original);
});

test('an entry that someone adds for our ARN survives, while ours goes even if it was edited', () => {
  const added = declare(original, 'a', ADMIN, ['dev']);
  const theirs = { rolearn: ADMIN, username: 'theirs', groups: [] };
  expect(
    roles(
      declare(
        edited(added, (entries) => [...entries, theirs]),
        'a',
      ),
    ),
  ).toEqual([nodeEntry, theirs]);
  expect(
    roles(
      declare(
        edited(added, ([nodes, ours]) => [nodes, { ...ours, groups: ['system:masters'] }]),
        'a',
      ),
    ),
  ).toEqual([nodeEntry]);
});

test.each(['', '[]\n', '# none yet\n', 'null'])('%j is an empty list', (text) => {
  expect(roles(declare({ data: { mapRoles: text }, mapped: {} }, 'a', ADMIN, []))).toEqual([
    { rolearn: ADMIN, username: 'ours', groups: [] },
  ]);
});

test.each(['rolearn: x', '- a: [\n'])('%j is refused, not overwritten', (text) => {
  expect(() => declare({ data: { mapRoles: text }, mapped: {} }, 'a', ADMIN, [])).toThrow(
    'mapRoles is not a YAML list',
  );
});

test("a mapping that is revoked takes the entry that it adopted along, but not someone else's", () => {
  const revoked = (username) =>
    withMappings(declare(original, 'a', NODES, ['system:nodes'], username), 'a', new Map(), true);
  expect(revoked(nodeEntry.username).data.mapRoles).toBeUndefined();
  expect(roles(revoked('ours'))).toEqual([nodeEntry]);
});
