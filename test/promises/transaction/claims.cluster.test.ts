// A copied, reverted or orphaned claim neither lets us write or delete an object, nor stops its real owner.
import { describe, expect, test } from '@jest/globals';
import { eventually, fails, succeeds, unique } from '../../support/index.ts';
import { deployment, login, passwordIn, settings } from './objects.ts';
import { OWNERS, startStage } from './scene.ts';

const h = await startStage();
const OTHER = settings('other');

test.concurrent.each([
  ['manifest', 'manifest'],
  ['manifest', 'release'],
  ['release', 'manifest'],
  ['release', 'release'],
])(
  'the password of a %s that left under Retain never comes back when a %s drops its Secret',
  async (oldType, newType) => {
    const { stack, deployed, deleted, resourceOf, live } = await h.scene();
    await deployed(oldType, [login('revoked')]);
    const heir = resourceOf(newType, { Adopt: oldType === 'release' && newType === 'manifest' });
    await stack.deploy(() => succeeds(heir.createWith([OTHER, login('second')])));
    for (const password of ['third', 'last'])
      await stack.deploy(() => succeeds(heir.updateTo([OTHER, login(password)])));

    await stack.deploy(() => succeeds(heir.updateTo([OTHER])));
    expect(['last', undefined]).toContain(passwordIn(await live(login())));
    await deleted(heir);
    expect(['last', undefined]).toContain(passwordIn(await live(login())));
  },
);

describe.each(OWNERS)('a %s', (type) => {
  test.concurrent.each(['is deleted', 'drops it'])(
    'leaves a Deployment to the stack that adopted it when it %s, though "rollout undo" has copied old annotations back',
    async (how) => {
      const { Namespace, stack, deployed, deleted, resourceOf, live, uidOf } = await h.scene();
      const web = (image) => deployment('web', { image });
      const old = await deployed(type, [OTHER, web('web:1')], { Wait: true });
      const uid = await uidOf(web());
      const newStack = h.stack();
      const heir = resourceOf('manifest', { Wait: true }, newStack);
      await succeeds(heir.createWith([web('web:2')], { Adopt: true }));
      await h.kubectl(['rollout', 'undo', 'deployment/web', '--namespace', Namespace]);

      if (how === 'is deleted') await deleted(old);
      else await stack.deploy(() => succeeds(old.updateTo([OTHER])));
      expect(await uidOf(web())).toBe(uid);
      await newStack.deploy(() => succeeds(heir.updateTo([web('web:3')])));
      expect((await live(web())).spec.template.spec.containers[0].image).toBe('web:3');
    },
  );

  test.concurrent("refuses someone's copy of its Secret under a name that it comes to use", async () => {
    const { stack, deployed, deleted, make, live } = await h.scene();
    const app = await deployed(type, [login('ours')]);
    const { metadata, ...content } = await live(login());
    const copy = await make({ ...content, metadata: { ...metadata, name: 'copy', resourceVersion: undefined } });

    stack.begin();
    await fails(app.updateTo([login('ours'), login('new', 'copy')]), /copy.*Adopt/s);
    await stack.undo(() => succeeds(app.rollback()));
    await deleted(app);
    expect(await live(copy)).toEqual(copy);
  });

  test.concurrent.each(['is still there', 'is gone too'])(
    'whose inventory is lost, and whose source %s, deletes its workload or fails and names it',
    async (source) => {
      const { Namespace, stack, deployed, live } = await h.scene();
      const web = deployment('web');
      const url = type === 'release' ? h.publish() : `${h.repository.url}/${unique('manifest')}.json`;
      const path = new URL(url).pathname;
      if (type === 'manifest') h.repository.files.set(path, JSON.stringify(web));
      const app = await (type === 'release'
        ? deployed(type, [web], { Chart: url })
        : deployed(type, undefined, { Url: url }));
      await h.kube.call('DELETE', `/api/v1/namespaces/${Namespace}/configmaps?labelSelector=cfn-kube.io/stack`);
      if (source === 'is gone too') h.repository.files.delete(path);

      stack.set('DELETE_IN_PROGRESS');
      const answer = await app.delete();
      if (await live(web)) await fails(answer, `${Namespace}/${type === 'release' ? 'app' : 'web'}`);
      else await succeeds(answer);
    },
  );

  test.concurrent('makes a Namespace and its default ServiceAccount', async () => {
    const { deployed, deleted, live } = await h.scene();
    const space = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: unique('made') } };
    const metadata = { name: 'default', namespace: space.metadata.name };
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata, automountServiceAccountToken: false };
    // Kubernetes wins the race.
    const api = await h.proxyApi(async ({ path }) => {
      if (path.includes('/serviceaccounts') && (await live(space))) await eventually(() => live(account));
    });
    const app = await deployed(type, [space, account], api.access);
    expect((await live(account)).automountServiceAccountToken).toBe(false);
    await deleted(app);
    expect(await live(space)).toBeUndefined();
  });
});
