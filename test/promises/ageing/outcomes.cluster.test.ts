// What controllers, webhooks and people do around a deployment.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { jsonReply, listen, respondWith } from '../../../cli/sandbox/http.ts';
import { eventually, fails, succeeds } from '../../support/index.ts';
import { deployment, FAILING_JOB, job, settings, volumeClaim } from '../transaction/objects.ts';
import { OWNERS, startStage } from '../transaction/scene.ts';
import { install, widgetKind } from './widgets.ts';

const h = await startStage();

const withMetadata = (object, more) => ({ ...object, metadata: { ...object.metadata, ...more } });
const asHook = (object, events) => withMetadata(object, { annotations: { 'helm.sh/hook': events } });
const warningsOf = ({ identity }) =>
  h.lambda.logs
    .filter(({ text }) => text.includes(identity.LogicalResourceId) && text.includes('"level":"WARN"'))
    .map(({ text }) => JSON.parse(text).message);

/** A webhook for the namespace's ConfigMaps named `settings`. `objection` gives the words of a 403, if any. */
async function guardSettings({ Namespace, make }, objection) {
  const { ca, certFile, keyFile } = h.sandbox.description;
  const review = (_, body) => {
    const { request, ...envelope } = JSON.parse(body.toString());
    const message = objection(request);
    const response = { uid: request.uid, allowed: !message, status: message && { code: 403, message } };
    return jsonReply(200, { ...envelope, response });
  };
  const server = await listen(respondWith(review), { cert: readFileSync(certFile), key: readFileSync(keyFile) });
  const webhook = {
    name: 'guard.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: server.url, caBundle: btoa(ca) },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': Namespace } },
    matchConditions: [{ name: 'settings', expression: 'request.name == "settings"' }],
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['configmaps'] }],
  };
  const [apiVersion, kind] = ['admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration'];
  await make({ apiVersion, kind, metadata: { name: Namespace }, webhooks: [webhook] });
  return server;
}

describe.each(OWNERS)('a %s', (type) => {
  test.concurrent.each(['Delete', 'prune'])('lets a controller end its finalizers in a %s', async (way) => {
    const scene = await h.scene();
    const finalizers = ['example.com/release'];
    const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } };
    const held = [service, settings('one')].map((object) => withMetadata(object, { finalizers }));
    const controller = deployment('controller');
    const claim = volumeClaim('scratch');
    controller.spec.template.spec.volumes = [{ name: 'scratch', persistentVolumeClaim: { claimName: 'scratch' } }];
    const other = settings('same', 'other');
    const app = await scene.deployed(type, [other, ...held, claim, controller], { OnDelete: 'Delete' });

    const removing = way === 'Delete' ? scene.deleted(app) : scene.stack.deploy(() => succeeds(app.updateTo([other])));
    await eventually(async () => (await Promise.all([...held, controller].map(scene.live))).includes(undefined));
    await eventually(async () => !(await Promise.all(held.map(scene.live))).some(Boolean), 10_000).catch(() => {});
    const wasRunning = (await scene.live(controller)) !== undefined;
    for (const object of held) await scene.edit(object, { metadata: { finalizers: null } });
    await removing;
    expect(wasRunning).toBe(true);
    for (const object of [...held, claim, controller]) expect(await h.get(scene.pathOf(object))).toBeUndefined();
  });

  test.concurrent("passes on the server's warnings, once each, in the log and in a diff", async () => {
    const scene = await h.scene();
    const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
    await h.kube.call('PATCH', `/api/v1/namespaces/${scene.Namespace}`, { metadata: { labels } });
    const warning = expect.stringMatching(`^Deployment/${scene.Namespace}/web: would violate PodSecurity "restricted`);
    const app = await scene.deployed(type, [deployment('web')]);
    expect(warningsOf(app)).toEqual([warning]);

    const changed = JSON.parse(JSON.stringify(app.properties).replace(/(image\\":\\")/, '$1other-'));
    const plan = await h.lambda.invoke('gateway', app.planCall('diff', changed));
    expect(JSON.parse(plan.payload).warnings).toEqual([warning]);
  });

  test.concurrent('recreates what a webhook calls immutable, if it would admit the new object', async () => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [settings('one')], { Recreate: true });
    const server = await guardSettings(scene, ({ object, oldObject }) => {
      if (oldObject) return oldObject.data.value === object.data.value ? undefined : 'data.value: immutable field';
      return object.data.value === 'banned' ? 'that value is banned' : undefined;
    });
    try {
      const probe = () => h.kube.request('PATCH', `${scene.pathOf(settings())}?dryRun=All`, settings('probe'));
      await eventually(async () => (await probe()).status === 403);
      const uid = await scene.uidOf(settings());
      scene.stack.begin();
      await fails(app.updateTo([settings('banned')]), 'that value is banned');
      await scene.stack.undo(() => succeeds(app.rollback()));
      expect(await scene.uidOf(settings())).toBe(uid);
      await scene.stack.deploy(() => succeeds(app.updateTo([settings('two')])));
      expect((await scene.live(settings())).data.value).toBe('two');
    } finally {
      await server.close();
    }
  });
});

test.concurrent("a warning about a chart's hook is passed on too", async () => {
  const scene = await h.scene();
  const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
  await h.kube.call('PATCH', `/api/v1/namespaces/${scene.Namespace}`, { metadata: { labels } });
  const app = await scene.deployed('release', [settings('one'), asHook(job('migrate', 'job:1'), 'pre-install')]);
  expect(warningsOf(app)).toEqual([expect.stringMatching(/^Helm release .*: would violate PodSecurity "restricted:/)]);
});

test.concurrent("a chart's Job that fails and deletes itself during a hook fails only that request", async () => {
  const scene = await h.scene();
  const vanishing = (one) => ({ ...one, spec: { ...one.spec, ttlSecondsAfterFinished: 0 } });
  const slow = asHook(job('slow', 'sandbox-slow-5'), 'post-install,post-upgrade');
  const app = scene.resourceOf('release');
  await fails(app.createWith([vanishing(FAILING_JOB), slow]), /Job\/\S+\/broken failed.*deleted itself/);
  scene.stack.set('CREATE_FAILED');
  await scene.stack.deploy(() => succeeds(app.updateTo([vanishing(job('broken', 'mended:1')), slow])));
});

test.concurrent('an Update of a client-side release puts a custom object right, but for ignored fields', async () => {
  const scene = await h.scene();
  const { crd, widget } = widgetKind();
  await install(h, crd('v1'));
  const written = widget('v1', { size: 'S', colour: 'red' });
  const always = { ServerSideApply: false, IgnoreFields: ['/spec/colour'] };
  const app = await scene.deployed('release', [settings('one'), written], always);
  await scene.edit(written, { metadata: { labels: { added: 'yes' } }, spec: { size: 'XL', colour: 'blue' } });
  await scene.stack.deploy(() => succeeds(app.updateTo([settings('two'), written])));
  expect(await scene.live(written)).toMatchObject({
    metadata: { labels: { added: 'yes' } },
    spec: { size: 'S', colour: 'blue' },
  });
});
