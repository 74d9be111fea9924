// The cluster and the provider are in stack A, and stack B imports the cluster.
import { expect, jest, test } from '@jest/globals';
import { Aspects, CfnOutput, CfnResource, Fn, Stack, Stage } from 'aws-cdk-lib';
import * as eks from 'aws-cdk-lib/aws-eks';
import * as ssm from 'aws-cdk-lib/aws-ssm';
import { waitsFor } from '../../cdk/dependencies.ts';
import { KubectlTakeover, KubeProvider } from '../../cdk/index.ts';
import { importCluster, kubectlLayerIn, withCluster } from './clusters.ts';
import { newApp, synthesize, warningsIn } from './support.ts';

const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } };

function twoStacks(nameIn, clusterProps = {}) {
  const app = newApp();
  const { stack: a, cluster } = withCluster(clusterProps, new Stack(app, 'A'));
  new CfnOutput(a, 'Name', { value: cluster.clusterName, exportName: 'cluster' });
  const provider = new KubeProvider(a, 'Kube', { cluster });
  const b = new Stack(app, 'B');
  // With a kubectl handler of its own, whose logical ids are those of A's.
  const imported = eks.Cluster.fromClusterAttributes(b, 'Cluster', {
    clusterName: nameIn(b, cluster),
    kubectlRoleArn: cluster.kubectlRole.roleArn,
    kubectlLayer: kubectlLayerIn(b),
  });
  imported.addManifest('Config', configMap);
  const takeOver = (scope, props = {}) =>
    Aspects.of(scope).add(new KubectlTakeover({ provider, step: 'adopt', ...props }));
  const result = () => ({ taken: synthesize(b).idsOf('Custom::KubeManifest').length, warnings: warningsIn(app) });
  return { app, a, b, cluster, imported, takeOver, result };
}

const fromParameter = (stack) => ssm.StringParameter.valueForStringParameter(stack, '/cluster');
const leftBecause = (reason) => ({
  taken: 0,
  warnings: [expect.stringMatching(`^B/Cluster/manifest-Config is left to the kubectl handler. ${reason}`)],
});

test.each([
  ['a reference', (_, cluster) => cluster.clusterName, {}],
  ["one of the app's exports", () => Fn.importValue('cluster'), { clusterName: 'prod' }],
])('a cluster that is named by %s is taken over', (_, nameIn, clusterProps) => {
  const { app, a, b, takeOver, result } = twoStacks(nameIn, clusterProps);
  takeOver(app);
  expect(result()).toEqual({ taken: 1, warnings: [] });
  expect([a.dependencies, b.dependencies]).toEqual([[], [a]]);
});

test('what cannot be told is named, and taken over by an aspect of its own', () => {
  const [left, taken] = [twoStacks(fromParameter), twoStacks(fromParameter)];
  for (const { app, cluster, takeOver } of [left, taken]) takeOver(app, { clusterName: cluster.clusterName });
  expect(left.result()).toEqual(leftBecause('Only the deployment will tell'));
  taken.takeOver(taken.b, { clusterName: taken.imported.clusterName });
  expect(taken.result()).toEqual({ taken: 1, warnings: [] });
});

test('a stack or a stage that no aspect covers is named', () => {
  const { app, a, takeOver, result } = twoStacks(fromParameter);
  importCluster(new Stack(new Stage(app, 'Later'), 'C'), 'Cluster', 'prod').addManifest('Config', configMap);
  takeOver(a);
  const printed = jest.spyOn(console, 'warn').mockImplementation(() => {});
  expect(result()).toEqual(leftBecause('No KubectlTakeover covers'));
  expect(printed).toHaveBeenCalledWith(expect.stringContaining('Later/C/Cluster/manifest-Config is left'));
  printed.mockRestore();
});

test("a bare logical id is one of the stack's own", () => {
  const app = newApp();
  const [own, other] = ['A', 'B'].map((id) => new CfnResource(new Stack(app, id), 'It', { type: 'A::B::C' }));
  const waiter = new CfnResource(own.stack, 'Waiter', { type: 'A::B::C', properties: { Of: Fn.ref('It') } });
  expect([waitsFor(waiter, own), waitsFor(waiter, other)]).toEqual([true, false]);
});
