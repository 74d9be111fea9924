// A cluster that already uses the CDK's addManifest, with a release, a manifest and a service account of cfn-kube.
import { App, Aspects, CfnParameter, Stack } from 'aws-cdk-lib';
import * as eks from 'aws-cdk-lib/aws-eks';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import * as sqs from 'aws-cdk-lib/aws-sqs';
import { HelmRelease, KubectlTakeover, KubeManifest, KubeProvider, KubeServiceAccount } from 'cfn-kube';

const app = new App({ outdir: process.env.CDK_OUTDIR ?? 'cdk.out' });
const stack = new Stack(app, 'Shop');
const layerArn = new CfnParameter(stack, 'KubectlLayerArn').valueAsString;
const cluster = new eks.Cluster(stack, 'Cluster', {
  version: eks.KubernetesVersion.V1_34,
  kubectlLayer: lambda.LayerVersion.fromLayerVersionArn(stack, 'Kubectl', layerArn),
});
const namespace = cluster.addManifest('Namespace', { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } });

const provider = new KubeProvider(stack, 'Kube', { cluster });
// A stack that is deployed already starts with 'retain'.
Aspects.of(app).add(new KubectlTakeover({ provider, step: 'adopt' }));

const account = new KubeServiceAccount(stack, 'Account', { provider, name: 'web', namespace: 'shop' });
account.node.addDependency(namespace);
const queue = new sqs.Queue(stack, 'Orders');
queue.grantSendMessages(account);

const replicas = new CfnParameter(stack, 'Replicas', { type: 'Number', default: 2 });
const release = new HelmRelease(stack, 'Web', {
  provider,
  chart: '../../templates/examples/charts/hello',
  namespace: 'shop',
  // A null drops one of the chart's defaults, and a large integer stays exact.
  values: { greeting: null, replicas: replicas.valueAsNumber, seed: 9007199254740993n },
  patches: [
    {
      target: { kind: 'Deployment' },
      patch: { spec: { template: { spec: { serviceAccountName: account.serviceAccountName } } } },
    },
  ],
});

new KubeManifest(stack, 'Config', {
  provider,
  namespace: 'shop',
  manifest: {
    apiVersion: 'v1',
    data: { queue: queue.queueUrl, service: release.attribute('Service0') },
    kind: 'ConfigMap',
    metadata: { name: 'settings' },
  },
});

app.synth();
