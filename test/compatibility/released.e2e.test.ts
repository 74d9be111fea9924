// The current bundles, on top of what each release stored. The literals here are stored names: they never change.
// The fixtures name fixed namespaces and aws-auth, so they get a sandbox of their own.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { startSandbox } from '../../cli/sandbox/index.ts';
import { createHarness, fails, succeeds } from '../support/index.ts';
import { FIXTURES, readFixture } from './fixture.ts';
import { labelled, ROLES, settings } from './scenarios.ts';
import {
  deletes,
  drops,
  labelsOf,
  MADE_UP_ID,
  nothing,
  rollsBack,
  THEIRS,
  undoesCreate,
  updatesAndRollsBack,
  withFirst,
  withValue,
} from './steps.ts';
import { s3Of, serveKeylessKms } from './stored.ts';
import { withFixture } from './thaw.ts';

const sandbox = await startSandbox();
const h = await createHarness(sandbox);
afterAll(() => h.stop().then(sandbox.stop));
serveKeylessKms(h);

/** Goes on with a Create that waits for `go`. */
async function finishesManifest(world) {
  const { App, stack, resume, value } = world;
  await h.kube.call('PATCH', `/api/v1/namespaces/${stack.name}/configmaps/settings`, { data: { go: 'yes' } });
  expect((await succeeds(resume())).PhysicalResourceId).toBe(`/api/v1/namespaces/${stack.name}/configmaps/settings`);
  await updatesAndRollsBack(world, App, withFirst(App, settings('two')), value, ['two', 'one']);
  await deletes(world, [App]);
}

/** For each scenario, the ways to go on from it. Each starts from the fixture as it was recorded. */
const SEQUELS = {
  manifest: [
    async (world) => {
      const { App, value, configMap } = world;
      const { uid } = (await configMap('cfn-manifest-9dbf1279')).metadata;
      await updatesAndRollsBack(world, App, withFirst(App, settings('three')), value, ['three', 'two']);
      expect((await configMap('cfn-manifest-9dbf1279')).metadata.uid).toBe(uid);
      expect(await labelsOf(configMap('cfn-kube-2b67445198d6727de3cf9285', 'kube-system'))).toMatchObject({
        'cfn-kube.io/stack': '0e23207334958e97',
      });
      await deletes(world, [App], ['ConfigMap/adopted', 'PersistentVolumeClaim/data']);
    },
    async (world) => {
      const { App, stack, value } = world;
      await stack.replay(0);
      expect(await value()).toBe('two');
      await rollsBack(world, App);
      expect([await value(), await value('added')]).toEqual(['one', undefined]);
    },
    // The inventory knows an object by its UID, also when someone has wiped its claims.
    async (world) => {
      await h.kube.call('PATCH', '/api/v1/namespaces/manifest/configmaps/added', { metadata: { annotations: null } });
      await deletes(world, [world.App], ['ConfigMap/adopted', 'PersistentVolumeClaim/data']);
      expect((await world.configMap('adopted')).metadata.annotations?.['cfn-kube.io/claims']).toBeUndefined();
    },
  ],
  large: [
    async (world) => {
      const { App, value, configMap } = world;
      await updatesAndRollsBack(world, App, withFirst(App, settings('two')), value, ['two', 'one']);
      const inventory = await configMap('cfn-kube-55b3fb64f45983e9b7929365', 'kube-system');
      expect(Object.keys(inventory.binaryData)).toEqual(['inventory.json.gz']);
      await deletes(world, [App]);
    },
  ],
  renamed: [
    async (world) => {
      world.stack.status.begin();
      await world.stack.rollBack(nothing, () => succeeds(world.New.delete()));
      expect(await world.objects()).toEqual(['ConfigMap/cfn-kube-0f0d4025820f04b15fc1c1dd', 'ConfigMap/settings']);
      expect(await world.value()).toBe('one');
      await deletes(world, [world.Old]);
    },
    async (world) => {
      const { Old, New, value } = world;
      await drops(world, Old);
      // A page lasts until its resource's next request.
      const pages = ['0.1.0', '0.2.0'].includes(world.release) ? [] : ['Secret/cfn-kube-undo-b7305978758330636b85ddac'];
      expect(await world.objects()).toEqual([
        'ConfigMap/cfn-kube-ea95d565d45265f7182e54f6',
        'ConfigMap/settings',
        ...pages,
      ]);
      await updatesAndRollsBack(world, New, withFirst(New, settings('three')), value, ['three', 'two']);
      await deletes(world, [New]);
    },
  ],
  replaced: [
    async (world) => {
      await world.stack.commit(() => succeeds(world.App.deleteReplaced('/api/v1/namespaces/replaced/configmaps/old')));
      expect([await world.value('old'), await world.value('new')]).toEqual([undefined, 'two']);
      await deletes(world, [world.App]);
    },
    async (world) => {
      const { App, value } = world;
      await world.stack.rollBack(
        () => succeeds(App.rollback()),
        () => succeeds(App.deleteReplaced('/api/v1/namespaces/replaced/configmaps/new')),
      );
      expect(App.physicalId).toBe('/api/v1/namespaces/replaced/configmaps/old');
      expect([await value('old'), await value('new')]).toEqual(['one', undefined]);
      await deletes(world, [App]);
    },
  ],
  'shared-namespace': [
    async (world) => {
      const { A, B } = world;
      const labels = async () => Object.keys(await labelsOf(h.get('/api/v1/namespaces/shared-namespace-team'))).sort();
      const [declared, name] = [A.properties.Manifest, 'kubernetes.io/metadata.name'];
      const relabelled = { ...declared, metadata: { ...declared.metadata, labels: { c: 'yes' } } };
      const stackLabel = world.release === '0.1.0' ? [] : ['cfn-kube.io/stack-name'];
      await updatesAndRollsBack(world, A, withFirst(A, relabelled), labels, [
        ['b', 'c', 'cfn-kube.io/stack-name', name],
        ['a', 'b', ...stackLabel, name],
      ]);
      await drops(world, B);
      expect(await labels()).toEqual(['a', ...stackLabel, name]);
      await deletes(world, [A]);
    },
  ],
  deleted: [
    async (world) => {
      const { App, stack, objects, value } = world;
      await stack.replay(0);
      expect(await objects()).toEqual(['PersistentVolumeClaim/data']);
      // What was kept is taken back without Adopt, but only by the resource that it was kept for.
      await fails(stack.resource('Other').create(App.properties), 'Adopt');
      await succeeds(App.create(App.properties));
      await updatesAndRollsBack(world, App, withFirst(App, settings('two')), value, ['two', 'one']);
      await deletes(world, [App], ['PersistentVolumeClaim/data']);
    },
  ],
  adopted: [
    async (world) => {
      const { App, configMap } = world;
      await undoesCreate(world, App);
      expect(await configMap()).toMatchObject({ data: THEIRS });
      expect((await configMap()).metadata.annotations?.['cfn-kube.io/claims']).toBeUndefined();
    },
    async (world) => {
      await rollsBack(world, world.Grown);
      expect(await world.configMap('later')).toMatchObject({ data: THEIRS });
    },
    // Once the adoption has been committed, nothing brings the earlier content back, and no backup is left.
    async (world) => {
      const { App, Grown, stack, value } = world;
      await stack.commit();
      await updatesAndRollsBack(world, App, withFirst(App, settings('three')), value, ['three', 'one']);
      await deletes(world, [App, Grown], ['ConfigMap/later', 'ConfigMap/settings']);
      expect([await value(), await value('later')]).toEqual(['one', 'two']);
    },
  ],
  kept: [
    async (world) => {
      const { App, Gone, stack, configMap, value } = world;
      const volumeClaim = () => h.get('/api/v1/namespaces/kept/persistentvolumeclaims/data');
      const uids = async () => [(await volumeClaim()).metadata.uid, (await configMap('retained')).metadata.uid];
      const before = await uids();
      await stack.deploy(async () => {
        await succeeds(App.update(App.previous));
        await succeeds(Gone.create({ Manifest: settings('two', 'retained') }));
      });
      expect(await uids()).toEqual(before);
      expect([await value('added'), await value('retained')]).toEqual([undefined, 'two']);
      await deletes(world, [App, Gone], ['PersistentVolumeClaim/data']);
    },
  ],
  'half-done': [
    async (world) => {
      const { App, value } = world;
      await rollsBack(world, App);
      expect([await value(), await value('dropped'), await value('added')]).toEqual(['one', 'one', undefined]);
      await deletes(world, [App]);
    },
    // Lambda's retry of the same event.
    async (world) => {
      const { App, stack, value, objects } = world;
      await succeeds(stack.replay(-1));
      await stack.commit();
      expect([await value(), await value('dropped'), await value('added')]).toEqual(['two', undefined, 'two']);
      expect(await objects()).toContain('Deployment/web');
      await deletes(world, [App]);
    },
    // With rollback off, the stack is deleted as it stands.
    (world) => deletes(world, [Object.assign(world.App, { properties: world.App.previous })]),
  ],
  uncommitted: [
    async (world) => {
      const { App, value } = world;
      await rollsBack(world, App);
      expect([await value(), await value('dropped')]).toEqual(['one', 'one']);
      await deletes(world, [App]);
    },
    async (world) => {
      const { App, stack, follow, value } = world;
      stack.status.set('UPDATE_COMPLETE');
      follow();
      await stack.status.idle();
      expect([await value(), await value('dropped')]).toEqual(['two', undefined]);
      await deletes(world, [App]);
    },
  ],
  users: [
    async (world) => {
      const { Users, configMap } = world;
      const [nodes, dev, ops] = ROLES;
      const groups = async () => {
        const entries = parse((await configMap('aws-auth', 'kube-system')).data.mapRoles);
        return Object.fromEntries(entries.map((entry) => [entry.rolearn, entry.groups.join()]));
      };
      await updatesAndRollsBack(world, Users, { Users: { Arns: [ops], Groups: ['ops'] } }, groups, [
        { [nodes]: 'system:nodes', [ops]: 'ops' },
        { [nodes]: 'dev', [dev]: 'dev' },
      ]);
      await deletes(world, [Users], ['ConfigMap/aws-auth']);
      expect(await groups()).toEqual({ [nodes]: 'system:nodes' });
    },
  ],
  release: [
    async (world) => {
      const { App } = world;
      expect(App.physicalId).toBe('release-app-81b5e34f');
      await updatesAndRollsBack(world, App, withValue(App, 'three'), () => world.value('settings', 'release-made'), [
        'three',
        'two',
      ]);
      expect(await world.objects()).toContain('Secret/cfn-kube.release.release-app-81b5e34f');
      await deletes(world, [App]);
    },
    // With no chart, only the ledger's digest of the earlier properties leads back to their revision.
    async (world) => {
      await s3Of(h).deleteObject({ Bucket: 'release.charts', Key: 'app.tgz' });
      await rollsBack(world, world.App);
      expect(await world.value('settings', 'release-made')).toBe('one');
      await deletes(world, [world.App]);
    },
  ],
  'adopted-release': [
    async (world) => {
      const { App, value, objects } = world;
      await updatesAndRollsBack(world, App, withValue(App, 'two'), value, ['two', 'one']);
      await drops(world, App);
      expect(await value()).toBe('one');
      expect((await objects()).filter((object) => object.includes('cfn-kube'))).toEqual([]);
    },
    // The rollback of a cancelled Create returns to the revision that the ledger says it found.
    async (world) => {
      await undoesCreate(world, world.App, MADE_UP_ID);
      expect(await world.value()).toBe('theirs');
    },
  ],
  'killed-release': [
    async (world) => {
      await rollsBack(world, world.App);
      expect(await world.value()).toBe('one');
      await deletes(world, [world.App]);
    },
  ],
  patches: [
    async (world) => {
      const { First, Second, stack, configMap, objects } = world;
      const labels = () => labelsOf(configMap('theirs'));
      await drops(world, Second);
      await stack.replay(0);
      expect(await labels()).toEqual({ a: 'two' });
      await updatesAndRollsBack(world, First, labelled({ c: 'three' }), labels, [
        { a: 'theirs', c: 'three' },
        { a: 'two' },
      ]);
      expect(await objects()).toContain('Secret/cfn-kube-patch-e4fc3d18fad9f124');
      await deletes(world, [First], ['ConfigMap/theirs']);
      expect(await labels()).toEqual({ a: 'theirs' });
    },
    async (world) => {
      const labels = () => labelsOf(world.configMap('theirs'));
      await drops(world, world.First);
      expect(await labels()).toEqual({ a: 'second', b: 'second' });
      await deletes(world, [world.Second], ['ConfigMap/theirs']);
      expect(await labels()).toEqual({ a: 'theirs' });
    },
  ],
  'killed-patch': [
    async (world) => {
      await rollsBack(world, world.Patch);
      expect(await labelsOf(world.configMap('theirs'))).toEqual({ a: 'one' });
      await deletes(world, [world.Patch], ['ConfigMap/theirs']);
      expect(await labelsOf(world.configMap('theirs'))).toEqual({ a: 'theirs' });
    },
  ],
  files: [
    async ({ Copies, Plain, Envelope, stack, copies }) => {
      // Only the decrypted file can tell its context, and a wrong one fails before any connection.
      for (const { physicalId: KubeConfigPath } of [Plain, Envelope]) {
        const properties = { KubeConfigPath, KubeContext: 'other', Name: 'ns/default', JsonPath: '{.kind}' };
        await fails(stack.resource('Get', 'Custom::KubeGet').create(properties), 'it has: frozen');
      }
      const recorded = await copies();
      expect(recorded).toEqual({
        Envelope: 'fd5bbb43b5bd1876',
        Plain: '46811167d6e18cde',
        a: 'd39b17cf27bc2077',
        b: 'earlier d39b17cf27bc2077',
      });
      stack.status.begin();
      const { PhysicalResourceId } = await succeeds(Copies.update({ ...Copies.properties, Objects: ['a', 'c'] }));
      await stack.rollBack(
        () => succeeds(Copies.rollback()),
        () => succeeds(Copies.deleteReplaced(PhysicalResourceId)),
      );
      expect(Copies.physicalId).toBe('cfn-kube-copies-6ccdfbe1549a8af2');
      await stack.deploy(() => succeeds(Plain.update({ ...Plain.properties, TimeoutMinutes: 5 })));
      expect(await copies()).toEqual(recorded);
      stack.status.set('DELETE_IN_PROGRESS');
      for (const resource of [Copies, Plain, Envelope]) await succeeds(resource.delete());
      expect(await copies()).toEqual({ b: 'earlier' });
    },
  ],
  'waiting-manifest': [
    finishesManifest,
    (world) => undoesCreate(world, world.App, MADE_UP_ID).then(() => deletes(world, [])),
  ],
  'waiting-large': [finishesManifest],
  'waiting-release': [
    async (world) => {
      const { App, resume, value, configMap } = world;
      const annotations = { 'sandbox.cfn-kube.io/simulate': null };
      await h.kube.call('PATCH', '/api/v1/namespaces/waiting-release/persistentvolumeclaims/data', {
        metadata: { annotations },
      });
      // 0.1.0 did not note which revision awaits its hooks, so that takes one more. A lost checkpoint would take another.
      const Revision = world.release === '0.1.0' ? '3' : '2';
      expect((await succeeds(resume())).Data).toMatchObject({ Name: 'app', Revision });
      expect(await configMap('hook')).toBeDefined();
      await updatesAndRollsBack(world, App, withValue(App, 'two'), value, ['two', 'one']);
      await deletes(world, [App], ['ConfigMap/hook', 'PersistentVolumeClaim/data']);
    },
  ],
  'waiting-copies': [
    async ({ Copies, stack, resume, copies }) => {
      // The checkpoint says that this one is copied already.
      await s3Of(h).deleteObject({ Bucket: 'waiting-copies.source', Key: 'a' });
      expect((await succeeds(resume())).PhysicalResourceId).toBe('cfn-kube-copies-967bde696b27941a');
      expect(await copies()).toMatchObject({ a: '31117121fb9404ac', i: '31117121fb9404ac' });
      stack.status.set('DELETE_IN_PROGRESS');
      await succeeds(Copies.delete());
      expect(Object.keys(await copies())).toEqual(['theirs']);
    },
  ],
  undelivered: [
    async (world) => {
      expect((await succeeds(world.resume())).Data).toMatchObject({ name: 'settings', namespace: 'undelivered' });
      await deletes(world, [world.App]);
    },
  ],
};

describe.each(readdirSync(FIXTURES))('what %s stored', (release) => {
  // A release has no fixture of a scenario that came after it.
  const names = readdirSync(join(FIXTURES, release)).map((file) => file.split('.')[0]);

  test.concurrent.each(names)('%s', async (name) => {
    for (const sequel of SEQUELS[name]) await withFixture(h, release, name, sequel);
  });

  test('holds no key, signed URL or local path', () => {
    const text = JSON.stringify(names.map((name) => readFixture(release, name)));
    expect(text).not.toMatch(/-----BEGIN|X-Amz-|"\/(tmp|home|root|Users)\b|127\.0\.0\.1:/);
  });
});
