// The CDK's own kubectl handler deploys an app, and KubectlTakeover then moves it to the built bundles.
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Aspects, CfnOutput, DefaultStackSynthesizer, Stack } from 'aws-cdk-lib';
import * as eks from 'aws-cdk-lib/aws-eks';
import { KubectlTakeover, KubeManifest, KubeProvider } from '../../cdk/index.ts';
import { startRunner } from '../../cli/runner/index.ts';
import { parseTemplate } from '../../cli/template/read.ts';
import { installPeer } from '../bench/peer.ts';
import { eventually, startHarness, unique } from '../support/index.ts';
import { serveChart } from '../support/small-chart.ts';
import { importCluster } from './clusters.ts';
import { newApp, synthesize } from './support.ts';

const h = await startHarness();
const KINDS = 'configmaps,deployments,replicasets,pods,persistentvolumeclaims,serviceaccounts,services';

const deployment = (name, namespace) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace },
  spec: {
    replicas: 1,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name, image: name, args: ['serve'] }] } },
  },
});

function shop({ namespace, repository, step, fails = false, later }) {
  const synthesizer = new DefaultStackSynthesizer({ generateBootstrapVersionRule: false });
  const stack = new Stack(newApp(), 'Shop', { synthesizer });
  const cluster = importCluster(stack, 'Cluster', 'sandbox');
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const api = cluster.addManifest('Api', deployment('api', namespace), {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace },
    spec: claim,
  });
  cluster.addHelmChart('Web', { chart: 'small', version: '1.0.0', repository, namespace, values: { greeting: 'hi' } });
  cluster.addServiceAccount('Account', { name: 'api', namespace, identityType: eks.IdentityType.POD_IDENTITY });
  new eks.KubernetesPatch(stack, 'Verbose', {
    cluster,
    resourceName: 'deployment/dns',
    resourceNamespace: namespace,
    patchType: eks.PatchType.JSON,
    applyPatch: [{ op: 'add', path: '/spec/template/spec/containers/0/args/-', value: '-v' }],
    restorePatch: [{ op: 'remove', path: '/spec/template/spec/containers/0/args/1' }],
  });
  const patches = { applyPatch: { spec: { replicas: 2 } }, restorePatch: { spec: { replicas: 1 } } };
  const scale = new eks.KubernetesPatch(stack, 'Scale', {
    cluster,
    resourceName: 'deployment/api',
    resourceNamespace: namespace,
    ...patches,
  });
  const volume = { cluster, objectType: 'pvc', objectName: 'data', objectNamespace: namespace };
  const uid = new eks.KubernetesObjectValue(stack, 'Uid', { ...volume, jsonPath: '.metadata.uid' });
  for (const { node } of [scale, uid]) node.addDependency(api);
  new CfnOutput(stack, 'ClaimUid', { value: uid.value });
  if (later) cluster.addManifest(later, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: later, namespace } });

  const serviceToken = 'arn:aws:lambda:us-east-1:123456789012:function:gateway';
  const provider = KubeProvider.fromKubeProviderAttributes(stack, 'Kube', { serviceToken, clusterName: 'sandbox' });
  if (step) Aspects.of(stack).add(new KubectlTakeover({ provider, step }));
  if (fails) {
    const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'Not a name', namespace } };
    const others = [...stack.node.children];
    new KubeManifest(stack, 'Broken', { provider, manifest }).node.addDependency(...others);
  }
  return parseTemplate(JSON.stringify(synthesize(stack).body), 'shop.json');
}

test('an app moves over, and through a rollback, with every object and pod as it was', async () => {
  const [namespace, charts] = await Promise.all([h.namespace(), serveChart(h), installPeer(h)]);
  h.lambda.define({ name: 'kubectl', codeFolder: join(import.meta.dirname, 'fixtures/provider-framework') });
  const account = await startRunner(h.aws, { functionFor: (_, token) => token.split(':function:')[1] });
  const stack = account.stack(unique('shop'));
  const template = (options) => shop({ namespace, repository: charts.url, ...options });
  const objects = async () => JSON.parse(await h.kubectl(['get', KINDS, '-n', namespace, '-o', 'json'])).items;
  // A Deployment's `generation` would also count the annotations, so its ReplicaSet's shows that it was never scaled.
  const snapshot = async () =>
    (await objects()).map(({ kind, metadata: { name, uid, generation }, spec, data }) => ({
      kind,
      name,
      uid,
      spec,
      data,
      generation: kind === 'ReplicaSet' ? generation : undefined,
    }));
  let oldHandlerCalls = 0;
  h.aws.observe(({ url }) => url.pathname.includes('/functions/peer/') && oldHandlerCalls++);
  try {
    await h.kube.call('POST', `/apis/apps/v1/namespaces/${namespace}/deployments`, deployment('dns', namespace));
    const created = await stack.create(template({}));
    expect(created).toMatchObject({ succeeded: true, reason: undefined });
    await h.kubectl(['rollout', 'status', 'deployment', '-n', namespace, '--timeout=60s']);
    await eventually(async () => (await objects()).filter(({ kind }) => kind === 'Pod').length === 4);
    const before = await snapshot();
    expect(oldHandlerCalls).toBe(6);

    expect(await stack.update(template({ step: 'retain' }))).toMatchObject({ succeeded: true, reason: undefined });
    expect((await stack.update(template({ step: 'adopt', fails: true }))).reason).toMatch(/^Broken/);
    expect(stack.status).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await snapshot()).toEqual(before);

    const adopted = await stack.update(template({ step: 'adopt' }));
    expect(adopted).toMatchObject({ succeeded: true, reason: undefined, outputs: created.outputs });
    expect(await snapshot()).toEqual(before);
    expect(oldHandlerCalls).toBe(6);

    // What is added later is created, and a stranger's object of the same name is not taken.
    await h.kube.call('POST', `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name: 'theirs' } });
    expect((await stack.update(template({ step: 'adopt', later: 'theirs' }))).reason).toMatch(/theirs already exists/);
    expect(await stack.update(template({ step: 'adopt', later: 'ours' }))).toMatchObject({ succeeded: true });

    expect(await stack.delete()).toMatchObject({ succeeded: true, reason: undefined });
    const left = (await snapshot()).filter(
      ({ kind, name }) => !/Pod|ReplicaSet/.test(kind) && !/^(default|kube-)/.test(name),
    );
    expect(left.map(({ name }) => name)).toEqual(['theirs', 'dns', 'data']);
    expect(left[1].spec.template.spec.containers[0].args).toEqual(['serve']);
    expect(await h.helm(['list', '--short', '-n', namespace])).toBe('');
  } finally {
    await Promise.all([account.stop(), charts.close()]);
  }
}, 360_000);
