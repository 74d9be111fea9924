// An Update may bring a policy, a quota or a dead webhook that refuses the content from before it. Its rollback gets past that.
import { describe, expect, test } from '@jest/globals';
import { configMap, deployment } from '../../lambdas/resources/kube-manifest/objects.ts';
import { eventually, fails, succeeds, unique } from '../../support/index.ts';
import { BALANCER } from './objects.ts';
import { startStage } from './scene.ts';

const h = await startStage();
const [EARLIER, LATER] = [configMap('settings', { value: 'one' }), configMap('settings', { value: 'two', more: 'x' })];

function policyFor({ Namespace }, ...allowed) {
  const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: Namespace }];
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['configmaps'] };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': Namespace } },
    resourceRules: [{ ...rule, resourceNames: ['settings'] }],
  };
  const validations = [{ expression: `object.data.value in ${JSON.stringify(allowed)}`, message: 'not that value' }];
  const spec = { policyName: Namespace, validationActions: ['Deny'] };
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec: { matchConstraints, validations } },
    { apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata, spec },
  ];
}

/** No Service answers it. */
function webhookOn({ Namespace }, resource) {
  const webhook = {
    name: 'dead.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace: Namespace, name: 'absent' } },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': Namespace } },
    rules: [{ apiGroups: ['apps'], apiVersions: ['v1'], operations: ['*'], resources: [resource] }],
  };
  const [apiVersion, kind] = ['admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration'];
  return { apiVersion, kind, metadata: { name: Namespace }, webhooks: [webhook] };
}

const admitsEarlier = async ({ pathOf }) =>
  (await h.kube.request('PATCH', `${pathOf(EARLIER)}?dryRun=All`, { data: EARLIER.data })).status === 200;
const untilRefused = (scene) => eventually(async () => !(await admitsEarlier(scene)));

describe.each([
  ['manifest', {}],
  ['release', {}],
  ['release', { ServerSideApply: false }],
])('a %s with %j', (type, always) => {
  test.concurrent('rolls back past a policy that its Update added', async () => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [EARLIER], always);
    const policy = policyFor(scene, 'two');
    await scene.rolledBack(
      app,
      () => app.updateTo([LATER, ...policy]),
      () => untilRefused(scene),
    );
    expect((await scene.live(EARLIER)).data).toEqual(EARLIER.data);
    expect(await Promise.all(policy.map(scene.live))).toEqual([undefined, undefined]);
  });

  test.concurrent('rolls back past a policy that its Update tightened', async () => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [EARLIER, ...policyFor(scene, 'one', 'two')], always);
    await scene.rolledBack(
      app,
      () => app.updateTo([LATER, ...policyFor(scene, 'two')]),
      () => untilRefused(scene),
    );
    expect((await scene.live(EARLIER)).data).toEqual(EARLIER.data);
  });

  test.concurrent.each(['added', 'widened'])('rolls back past a dead webhook that its Update %s', async (how) => {
    const scene = await h.scene();
    const [web, added] = [deployment('web', { image: 'web:1' }), deployment('added')];
    const earlier = how === 'widened' ? [webhookOn(scene, 'daemonsets')] : [];
    const app = await scene.deployed(type, [web, ...earlier], { ...always, Wait: false, TimeoutMinutes: 1.5 });
    await scene.rolledBack(
      app,
      () => app.updateTo([deployment('web', { image: 'web:2' }), added, webhookOn(scene, 'deployments')]),
      () =>
        eventually(async () => (await h.kube.request('PATCH', `${scene.pathOf(web)}?dryRun=All`, {})).status === 500),
    );
    expect((await scene.live(web)).spec.template.spec.containers[0].image).toBe('web:1');
    expect(await scene.live(added)).toBeUndefined();
    expect((await scene.live(webhookOn(scene, '')))?.webhooks[0].rules[0].resources).toEqual(
      earlier[0] && ['daemonsets'],
    );
  });

  test.concurrent('is deleted though its own policy forbids that', async () => {
    const scene = await h.scene();
    const [policy, binding] = policyFor(scene);
    policy.spec.matchConstraints.resourceRules[0].operations.push('DELETE');
    const app = await scene.deployed(type, [EARLIER, policy, binding], always);
    await untilRefused(scene);
    await scene.deleted(app);
    expect(await scene.live(EARLIER)).toBeUndefined();
  });

  test.concurrent('rolls back past a quota that its Update added', async () => {
    const { deployed, rolledBack, live } = await h.scene();
    const hard = { 'services.loadbalancers': '0' };
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'none' }, spec: { hard } };
    const app = await deployed(type, [BALANCER], always);
    await rolledBack(
      app,
      () => app.updateTo([{ ...BALANCER, spec: { ...BALANCER.spec, type: 'ClusterIP' } }, quota]),
      () => eventually(async () => (await live(quota)).status?.hard),
    );
    expect((await live(BALANCER)).spec.type).toBe('LoadBalancer');
  });

  test.concurrent("removes what its Update added, though someone else's policy refuses, and ends once that is gone", async () => {
    const scene = await h.scene();
    const { stack, live } = scene;
    const added = configMap('added', { value: 'new' });
    const app = await scene.deployed(type, [EARLIER], always);
    stack.begin();
    await succeeds(app.updateTo([LATER, added]));
    const [policy, binding] = policyFor(scene, 'two');
    for (const object of [policy, binding]) await scene.make(object);
    await untilRefused(scene);

    stack.rollBack();
    await fails(app.rollback(), /settings.*not that value.*continue the rollback/s);
    expect(await live(added)).toBeUndefined();
    await h.kube.call('DELETE', scene.pathOf(binding));
    await eventually(() => admitsEarlier(scene));
    await stack.undo(() => succeeds(h.send({ ...app.lastEvent, RequestId: unique('continued') })));
    expect((await live(EARLIER)).data).toEqual(EARLIER.data);
  });
});

test.concurrent("a request whose time goes on someone else's dead webhook names it", async () => {
  const scene = await h.scene();
  const app = await scene.deployed('manifest', [deployment('web')], { TimeoutMinutes: 0.2 });
  await scene.make(webhookOn(scene, 'deployments'));
  const path = `${scene.pathOf(deployment('web'))}?dryRun=All`;
  await eventually(async () => (await h.kube.request('PATCH', path, {})).status === 500);
  scene.stack.begin();
  await fails(app.updateTo([deployment('web', { image: 'web:2' })]), 'failed calling webhook "dead.example.com"');
});
