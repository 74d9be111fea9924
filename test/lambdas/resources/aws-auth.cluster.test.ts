import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { eventually, startHarness, succeeds, unique } from '../../support/index.ts';

// A cluster has one aws-auth, so each test looks only at ARNs of its own.
const AWS_AUTH = '/api/v1/namespaces/kube-system/configmaps/aws-auth';
const { get, kube, resource } = await startHarness();
const newArn = (type = 'role') => `arn:aws:iam::123456789012:${type}/${unique('name')}`;

async function entriesOf(...arns) {
  const { mapRoles = '[]', mapUsers = '[]' } = (await get(AWS_AUTH))?.data ?? {};
  return [...parse(mapRoles), ...parse(mapUsers)].filter((entry) => arns.includes(entry.rolearn ?? entry.userarn));
}

const editRoles = (change) =>
  eventually(async () => {
    const live = await get(AWS_AUTH);
    const data = { ...live?.data, mapRoles: stringify(change(parse(live?.data?.mapRoles ?? '[]'))) };
    if (live) return kube.call('PUT', AWS_AUTH, { ...live, data });
    return kube.call('POST', AWS_AUTH.replace('/aws-auth', ''), { metadata: { name: 'aws-auth' }, data });
  });

test('resources that write at the same moment lose nothing, and take back only their own', async () => {
  const all = Array.from({ length: 4 }, () => ({ arn: newArn(), users: resource() }));
  const arns = all.map(({ arn }) => arn);
  await Promise.all(all.map(({ arn, users }) => succeeds(users.create({ Users: { Arns: [arn], Groups: ['dev'] } }))));
  expect(await entriesOf(...arns)).toHaveLength(4);
  await Promise.all(all.slice(1).map(({ users }) => succeeds(users.delete())));
  expect(await entriesOf(...arns)).toEqual([{ rolearn: arns[0], username: arns[0], groups: ['dev'] }]);
  await succeeds(all[0].users.delete());
  expect(await entriesOf(...arns)).toEqual([]);
});

test('the node role survives as a mapping is added, changed and removed', async () => {
  const [nodes, role, user, users] = [newArn(), newArn(), newArn('user'), resource()];
  const nodeEntry = { rolearn: nodes, username: 'system:node:{{EC2PrivateDNSName}}', groups: ['system:nodes'] };
  await editRoles((entries) => [...entries, nodeEntry]);
  await succeeds(users.create({ Users: { Arns: [role, 'NotFound'], Groups: ['dev'], Username: 'dev' } }));
  expect(await entriesOf(nodes, role, user)).toEqual([nodeEntry, { rolearn: role, username: 'dev', groups: ['dev'] }]);
  await succeeds(users.update({ Users: { Arns: [user], Groups: ['ops'] } }));
  expect(await entriesOf(nodes, role, user)).toEqual([nodeEntry, { userarn: user, username: user, groups: ['ops'] }]);
  await succeeds(users.delete());
  expect(await entriesOf(nodes, role, user)).toEqual([nodeEntry]);
  await editRoles((entries) => entries.filter(({ rolearn }) => rolearn !== nodes));
});

test('a mapping survives a rename, and the replacement of the manifest beside it, and goes when Users does', async () => {
  const [arn, old, renamed] = [newArn(), resource(), resource()];
  const Users = { Arns: [arn], Groups: ['dev'] };
  const manifest = () => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: unique('beside') } });
  await succeeds(old.create({ Users }));
  const { PhysicalResourceId: replaced } = await succeeds(renamed.create({ Users, Manifest: manifest() }));
  await succeeds(old.delete());
  const Manifest = manifest();
  await succeeds(renamed.update({ Users, Manifest }));
  await succeeds(renamed.deleteReplaced(replaced));
  expect(await entriesOf(arn)).toHaveLength(1);
  await succeeds(renamed.update({ Manifest }));
  expect(await entriesOf(arn)).toEqual([]);
  await succeeds(renamed.delete());
});
