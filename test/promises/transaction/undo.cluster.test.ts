// A rollback undoes what its Update did, and nothing else. It needs no file, chart or secret for that.
import { hash } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { packChart } from '../../lambdas/helm/support/charts.ts';
import { eventually, fails, succeeds, unique } from '../../support/index.ts';
import { deployment, job, login, passwordIn, settings, widgets } from './objects.ts';
import { OWNERS, startStage, storeSecret, WRITERS } from './scene.ts';

const h = await startStage();
const pathIn = (url) => new URL(url).pathname;

/** The Update fails, and its rollback succeeds with no write to the object. */
async function expectNothingToUndo({ stack, live }, app, object, update, reason) {
  const before = await live(object);
  stack.begin();
  await fails(update(), reason);
  await stack.undo(() => succeeds(app.rollback()));
  expect(await live(object)).toEqual(before);
}

/** A policy that refuses every write to this object. Resolves, once it is in force, to the way to lift it. */
async function refuseWrites({ Namespace, make, pathOf }, object) {
  const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: unique('freeze') }];
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['configmaps'] };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': Namespace } },
    resourceRules: [{ ...rule, resourceNames: [object.metadata.name] }],
  };
  const validations = [{ expression: 'false', message: 'there is a change freeze' }];
  const spec = { policyName: metadata.name, validationActions: ['Deny'] };
  const binding = { apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata, spec };
  await make({ apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec: { matchConstraints, validations } });
  await make(binding);
  const isRefused = async () => (await h.kube.request('PATCH', `${pathOf(object)}?dryRun=All`, {})).status !== 200;
  await eventually(isRefused);
  return () => h.kube.call('DELETE', pathOf(binding)).then(() => eventually(async () => !(await isRefused())));
}

test.concurrent('a manifest gets its earlier content back when the file at Url was overwritten', async () => {
  const { deployed, rolledBack, live } = await h.scene();
  const Url = `${h.repository.url}/${unique('manifest')}.json`;
  const publish = (value) => {
    const text = JSON.stringify(settings(value));
    h.repository.files.set(pathIn(Url), text);
    return { Url, Sha256: hash('sha256', text) };
  };
  const app = await deployed('manifest', undefined, {}, publish('one'));
  await rolledBack(app, () => app.updateTo(undefined, publish('two')));
  expect((await live(settings())).data.value).toBe('one');
});

test.concurrent('a release gets its earlier content back when its chart was overwritten, and its values are gone', async () => {
  const { deployed, rolledBack, live } = await h.scene();
  const [Chart, values] = [h.publish(), `/${unique('values')}.json`];
  h.repository.files.set(values, JSON.stringify({ objects: [settings('one')] }));
  const app = await deployed(
    'release',
    undefined,
    { Chart, Name: 'app' },
    { CustomValueYaml: h.repository.url + values },
  );
  h.repository.files.delete(values);
  h.repository.files.set(pathIn(Chart), packChart({ 'templates/all.yaml': settings('two') }));
  await rolledBack(
    app,
    () => app.updateTo(),
    async () => expect((await live(settings())).data.value).toBe('two'),
  );
  expect((await live(settings())).data.value).toBe('one');
});

describe.each(WRITERS)('a %s', (type) => {
  test.concurrent('rolls back at once when the old secret is deleted and the new one misspelt', async () => {
    const [scene, secret] = await Promise.all([h.scene(), storeSecret(h, 'first')]);
    const app = await scene.deployed(type, [login(secret.reference)]);
    await secret.remove();
    const update = () => app.updateTo([login('{{cfn-kube:secretsmanager:misspelt}}')]);
    await expectNothingToUndo(scene, app, login(), update, 'misspelt');
  });

  test.concurrent('gets the password back that it had, though its secret is deleted', async () => {
    const [{ deployed, rolledBack, live }, secret] = await Promise.all([h.scene(), storeSecret(h, 'first')]);
    const app = await deployed(type, [login(secret.reference)]);
    await rolledBack(app, () => app.updateTo([login('second')]), secret.remove);
    expect(passwordIn(await live(login()))).toBe('first');
  });

  test.concurrent('gets the password back that it had, though a second copy of its Update saw a later one', async () => {
    const [{ deployed, rolledBack, live }, secret] = await Promise.all([h.scene(), storeSecret(h, 'first')]);
    const app = await deployed(type, [login(secret.reference)]);
    const update = () => app.updateTo([login(secret.reference)], { TimeoutMinutes: 5 });
    await rolledBack(app, update, () => secret.rotate('second').then(() => succeeds(h.send(app.lastEvent))));
    expect(passwordIn(await live(login()))).toBe('first');
  });

  test.concurrent('rolls back at once when a new admission policy refuses its Update', async () => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [settings('one')]);
    await refuseWrites(scene, settings());
    await expectNothingToUndo(scene, app, settings(), () => app.updateTo([settings('two')]), 'change freeze');
  });

  test.concurrent('keeps a hot fix when its Update fails before any write', async () => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [settings('one')]);
    await scene.edit(settings(), { data: { value: 'hot fix' } });
    const misspelt = `${h.repository.url}/misspelt.tgz`;
    const update = {
      manifest: () => app.updateTo(undefined, { Url: misspelt }),
      release: () => app.updateTo([settings('one')], { Chart: misspelt }),
      patch: () => app.updateTo([settings('{{cfn-kube:secretsmanager:misspelt}}')]),
    };
    await expectNothingToUndo(scene, app, settings(), update[type], 'misspelt');
  });

  test.concurrent('deploys properties that it has had before, with the current secret', async () => {
    const [{ stack, deployed, live }, secret] = await Promise.all([h.scene(), storeSecret(h, 'revoked')]);
    const withReplicas = (replicas) => [{ ...login(), stringData: { password: secret.reference, replicas } }];
    const app = await deployed(type, withReplicas('2'));
    await secret.rotate('current');
    for (const replicas of ['5', '2']) await stack.deploy(() => succeeds(app.updateTo(withReplicas(replicas))));
    expect((await live(login())).data).toEqual({ password: btoa('current'), replicas: btoa('2') });
  });

  test.concurrent('leaves and reports a ConfigMap that became immutable, and undoes the rest', async () => {
    const { stack, deployed, rolledBack, live, labelOf } = await h.scene();
    const app = await deployed(type, [settings('one'), deployment('web', { image: 'web:1' })]);
    const frozen = { ...settings('two'), immutable: true };
    await rolledBack(app, () => app.updateTo([frozen, deployment('web', { image: 'web:2' })]));
    expect(await live(frozen)).toMatchObject({ immutable: true, data: frozen.data });
    expect(stack.notUndone()).toEqual([labelOf(frozen)]);
    if (type !== 'patch') expect((await live(deployment('web'))).spec.template.spec.containers[0].image).toBe('web:1');
  });
});

test.concurrent('a release keeps a revision made by hand when its Update misspells the chart', async () => {
  const scene = await h.scene();
  const app = await scene.deployed('release', [settings('one')]);
  const flags = ['--namespace', scene.Namespace, '--values', '-', '--force-conflicts'];
  await h.helm(['upgrade', 'app', app.properties.Chart, ...flags], JSON.stringify({ objects: [settings('hot fix')] }));
  const update = () => app.updateTo([settings('two')], { Chart: `${h.repository.url}/misspelt.tgz` });
  await expectNothingToUndo(scene, app, settings(), update, 'misspelt');
  expect(await scene.list('secrets', 'labelSelector=owner%3Dhelm')).toHaveLength(2);

  await scene.rolledBack(app, () => app.updateTo([settings('two')]));
  expect((await scene.live(settings())).data.value).toBe('hot fix');
});

describe.each(OWNERS)('a %s', (type) => {
  test.concurrent('does not run the old migration again after the new one has another name', async () => {
    const { stack, deployed, rolledBack, uidOf } = await h.scene();
    const app = await deployed(type, [settings('one'), job('migrate-1')]);
    const uid = await uidOf(job('migrate-1'));
    await rolledBack(app, () => app.updateTo([settings('two'), job('migrate-2')]));
    expect(await uidOf(job('migrate-1'))).toBe(uid);
    await stack.deploy(() => succeeds(app.updateTo([settings('three'), job('migrate-1')])));
    expect([await uidOf(job('migrate-1')), await uidOf(job('migrate-2'))]).toEqual([uid, undefined]);
  });

  test.concurrent('leaves and reports a Job that it recreated, and undoes the rest', async () => {
    const { stack, deployed, rolledBack, live, labelOf } = await h.scene();
    const app = await deployed(type, [settings('one'), job('migrate', 'task:1')], { Recreate: true });
    await rolledBack(app, () => app.updateTo([settings('two'), job('migrate', 'task:2')]));
    expect((await live(job('migrate'))).spec.template.spec.containers[0].image).toBe('task:2');
    expect(stack.notUndone()).toEqual([labelOf(job('migrate'))]);
    expect((await live(settings())).data.value).toBe('one');
  });

  test.concurrent('does not run a Job again that had finished, and is gone', async () => {
    const { deployed, rolledBack, live, pathOf } = await h.scene();
    const app = await deployed(type, [settings('one'), job('migrate')]);
    await h.kube.call('DELETE', pathOf(job('migrate')), { propagationPolicy: 'Background' });
    await rolledBack(app, () => app.updateTo([settings('two')]));
    expect(await live(job('migrate'))).toBeUndefined();
  });

  test.concurrent('leaves and reports a CRD that gained a storage version, and undoes the rest', async () => {
    const { stack, deployed, rolledBack, live, labelOf } = await h.scene();
    const { crd } = widgets();
    const [v1] = crd.spec.versions;
    const later = {
      ...crd,
      spec: {
        ...crd.spec,
        versions: [
          { ...v1, storage: false },
          { ...v1, name: 'v2' },
        ],
      },
    };
    const app = await deployed(type, [crd, deployment('web', { image: 'web:1' })]);
    await rolledBack(app, () => app.updateTo([later, deployment('web', { image: 'web:2' })]));
    expect((await live(crd)).status.storedVersions).toEqual(['v1', 'v2']);
    expect(stack.notUndone()).toEqual([labelOf(crd)]);
    expect((await live(deployment('web'))).spec.template.spec.containers[0].image).toBe('web:1');
  });

  test.concurrent('undoes all else, fails on a refusal that can be mended, and goes on once it is', async () => {
    const scene = await h.scene();
    const { stack, live } = scene;
    const both = (value) => [settings(value, 'first'), settings(value), settings(value, 'third')];
    const values = () => Promise.all(both().map(async (object) => (await live(object)).data.value));
    const app = await scene.deployed(type, both('one'));
    stack.begin();
    await succeeds(app.updateTo(both('two')));
    const lift = await refuseWrites(scene, settings());

    stack.rollBack();
    await fails(app.rollback(), /settings.*change freeze/s);
    expect(await values()).toEqual(['one', 'two', 'one']);
    stack.set('UPDATE_ROLLBACK_FAILED');
    await lift();
    await stack.undo(() => succeeds(h.send({ ...app.lastEvent, RequestId: unique('continued') })));
    expect(await values()).toEqual(['one', 'one', 'one']);
  });

  test.concurrent('that is renamed, and recreates an object, gives the earlier content back', async () => {
    const { stack, deployed, resourceOf, live } = await h.scene();
    const frozen = (value) => ({ ...settings(value), immutable: true });
    await deployed(type, [frozen('one')]);
    const renamed = resourceOf(type, { Recreate: true });
    stack.begin();
    await succeeds(renamed.createWith([frozen('two')]));
    await stack.undo(undefined, () => succeeds(renamed.delete()));
    expect((await live(frozen())).data.value).toBe('one');
  });

  test.concurrent("keeps a Secret's earlier content in that Secret's namespace, until the resource goes", async () => {
    const StateNamespace = await h.namespace();
    const { stack, deployed, deleted, list } = await h.scene();
    const app = await deployed(type, [login('first')], { StateNamespace });
    await stack.deploy(() => succeeds(app.updateTo([login('second')])));
    expect((await h.get(`/api/v1/namespaces/${StateNamespace}/secrets`)).items).toEqual([]);
    await deleted(app);
    expect(await list('secrets')).toEqual([]);
  });
});

test.concurrent("a release's rollback does not run the old upgrade hook again", async () => {
  const { deployed, rolledBack, live } = await h.scene();
  const annotations = { 'helm.sh/hook': 'pre-install,pre-upgrade' };
  const hook = (image) => ({ ...job('migrate', image), metadata: { name: 'migrate', annotations } });
  const app = await deployed('release', [settings('one'), hook('task:1')]);
  await rolledBack(app, () => app.updateTo([settings('two'), hook('task:2')]));
  expect((await live(hook())).spec.template.spec.containers[0].image).toBe('task:2');
  expect((await live(settings())).data.value).toBe('one');
});

test.concurrent('an undo that dies as it drops its pages does not take them for missing', async () => {
  const stage = await startStage();
  const [{ deployed, rolledBack, live }, api] = [await stage.scene(), await stage.proxyApi()];
  const secret = await storeSecret(stage, 'first');
  const app = await deployed('manifest', [login(secret.reference), settings('one')], api.access);
  const update = () => app.updateTo([login(secret.reference), { ...settings('two'), immutable: true }]);
  let kills = 0;
  await rolledBack(app, update, async () => {
    await secret.rotate('second');
    api.hook = ({ method, path }) =>
      method === 'DELETE' && path.includes('cfn-kube-undo-') && kills++ === 0
        ? { loseReply: () => stage.lambda.kill('manifest') }
        : undefined;
  });
  expect(kills).toBeGreaterThan(0);
  expect(passwordIn(await live(login()))).toBe('first');
});
