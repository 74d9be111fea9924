// A resource's own webhook on Secrets and ConfigMaps never starts, so our records cannot be written while it is there.
import { describe, expect, test } from '@jest/globals';
import { eventually, fails, succeeds } from '../../support/index.ts';
import { deployment, settings } from './objects.ts';
import { OWNERS, startStage } from './scene.ts';

const h = await startStage();
const SOON = { Wait: true, TimeoutMinutes: 0.3 };

/** The sandbox answers for any webhook that it can reach, so one that is down names a port that its Service lacks. */
function guardOf(namespace, port = 8443) {
  const webhook = {
    name: 'guard.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { name: 'guard', namespace, port } },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['secrets', 'configmaps'] }],
  };
  const [apiVersion, kind] = ['admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration'];
  return [
    { apiVersion, kind, metadata: { name: namespace }, webhooks: [webhook] },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'guard' },
      spec: { selector: { app: 'guard' }, ports: [{ port: 443 }] },
    },
    deployment('guard', { image: port === 443 ? 'guard:1' : 'sandbox-missing' }),
  ];
}

describe.each(OWNERS)('a %s', (type) => {
  test.concurrent("names the pod's trouble, and its Create rolls back", async () => {
    const { Namespace, stack, resourceOf, live } = await h.scene();
    const objects = [settings('one'), ...guardOf(Namespace)];
    const app = resourceOf(type, SOON);
    await fails(app.createWith(objects), 'ImagePullBackOff');
    stack.set('ROLLBACK_IN_PROGRESS');
    // A busy garbage collector may need longer than the Create was given.
    await succeeds(app.delete({ ResourceProperties: { ...app.properties, TimeoutMinutes: '1.5' } }));
    for (const object of objects) expect(await live(object)).toBeUndefined();
  });

  test.concurrent("names the pod's trouble, and its Update rolls back", async () => {
    const { Namespace, stack, deployed, live } = await h.scene();
    const app = await deployed(type, [settings('one')]);
    stack.begin();
    await fails(app.updateTo([settings('two'), ...guardOf(Namespace)], SOON), 'ImagePullBackOff');
    await stack.undo(() => succeeds(app.rollback()));
    for (const object of guardOf(Namespace)) expect(await live(object)).toBeUndefined();
    expect((await live(settings())).data.value).toBe('one');
  });

  test.concurrent('is deleted after the webhook has gone down', async () => {
    const { Namespace, deployed, deleted, edit, live, pathOf } = await h.scene();
    const objects = [settings('one'), ...guardOf(Namespace, 443)];
    const app = await deployed(type, objects, { Wait: true, TimeoutMinutes: 1 });
    const [broken] = guardOf(Namespace);
    await edit(broken, broken);
    await eventually(
      async () => (await h.kube.request('PATCH', `${pathOf(settings())}?dryRun=All`, {})).status === 500,
    );
    await deleted(app);
    for (const object of objects) expect(await live(object)).toBeUndefined();
  });
});
