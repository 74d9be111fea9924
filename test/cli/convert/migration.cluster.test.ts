import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { convertTemplate } from '../../../cli/convert/template-tree.ts';
import { startRunner } from '../../../cli/runner/index.ts';
import { parseTemplate } from '../../../cli/template/read.ts';
import { startHarness, unique } from '../../support/index.ts';

const h = await startHarness();
const CHART = 'templates/examples/charts/hello';

const oldTemplate = (namespace, bucket) => `
Resources:
  Config:
    Type: AWSQS::Kubernetes::Resource
    Properties:
      ClusterName: sandbox
      Namespace: ${namespace}
      Manifest: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {image: "web:1.10"}}'
  Image:
    Type: AWSQS::Kubernetes::Get
    Properties:
      ClusterName: sandbox
      Namespace: ${namespace}
      Name: !Sub configmap/\${Config.Name}
      JsonPath: '{.data.image}'
  Chart:
    Type: AWSQS::Kubernetes::Helm
    Properties:
      ClusterID: sandbox
      Namespace: ${namespace}
      Name: web
      Chart: ${bucket}/hello.tgz
      ValueYaml: '{greeting: from ValueYaml, image: from ValueYaml, replicas: 2}'
      Values: {greeting: from Values, image: !GetAtt Image.Response}
      ValueOverrideURL: ${bucket}/values.yaml
Outputs:
  Uid: {Value: !GetAtt Config.Uid}
`;

test('a migrated stack takes over what the old provider made, and its values keep their precedence', async () => {
  const [namespace, bucket, folder] = [await h.namespace(), `s3://${unique('charts')}`, h.sandbox.makeFolder()];
  await h.helm(['package', CHART, '--version', '1.0.0', '--destination', folder]);
  await h.sandbox.putObject(`${bucket}/hello.tgz`, readFileSync(join(folder, 'hello-1.0.0.tgz')));
  await h.sandbox.putObject(`${bucket}/values.yaml`, 'greeting: from the file');
  await h.helm(['install', 'web', CHART, '--namespace', namespace]);
  const { metadata } = await h.kube.call('POST', `/api/v1/namespaces/${namespace}/configmaps`, {
    metadata: { name: 'settings' },
  });

  const retained = convertTemplate({ name: 'old.yaml', text: oldTemplate(namespace, bucket) }, 'retain').output;
  const { output } = convertTemplate({ name: 'retained.yaml', text: retained }, 'adopt');
  const account = await startRunner(h.aws);
  try {
    const result = await account
      .stack(unique('migrated'))
      .create(parseTemplate(output, 'new.yaml'), { ServiceToken: 'gateway' });
    expect(result).toMatchObject({ succeeded: true, outputs: { Uid: metadata.uid } });
  } finally {
    await account.stop();
  }
  const values = JSON.parse(await h.helm(['get', 'values', 'web', '--namespace', namespace, '-o', 'json']));
  expect(values).toEqual({ greeting: 'from the file', image: 'web:1.10', replicas: 2 });
});

test('HttpProxy gives both DaemonSets the proxy variables, and a Delete takes them back', async () => {
  const namespace = await h.namespace();
  const sets = ['aws-node', 'kube-proxy'];
  for (const name of sets) {
    const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: name }] } };
    const set = { metadata: { name }, spec: { selector: { matchLabels: { name } }, template } };
    await h.kube.call('POST', `/apis/apps/v1/namespaces/${namespace}/daemonsets`, set);
  }
  const sources = async () => {
    const { items } = await h.get(`/apis/apps/v1/namespaces/${namespace}/daemonsets`);
    return items.map(({ spec }) => spec.template.spec.containers[0].envFrom?.[0].configMapRef.name);
  };
  const Properties = {
    ServiceToken: 'gateway',
    ClusterName: 'sandbox',
    HttpProxy: 'http://proxy:3128',
    VpcId: 'vpc-1',
  };
  const text = JSON.stringify({ Resources: { Proxy: { Type: 'Custom::KubeManifest', Properties } } });
  // Other tests share the real kube-system.
  const output = convertTemplate({ name: 'old.json', text }).output.replaceAll('kube-system', namespace);
  const account = await startRunner(h.aws);
  try {
    const stack = account.stack(unique('proxy'));
    const parameters = { NoProxyCidrs: '10.0.0.0/16,172.20.0.0/16' };
    expect(await stack.create(parseTemplate(output, 'new.json'), parameters)).toMatchObject({ succeeded: true });
    expect(await sources()).toEqual(sets.map(() => 'proxy-environment-variables'));
    expect((await h.get(`/api/v1/namespaces/${namespace}/configmaps/proxy-environment-variables`)).data).toEqual({
      HTTP_PROXY: 'http://proxy:3128',
      HTTPS_PROXY: 'http://proxy:3128',
      NO_PROXY: 'localhost,127.0.0.1,169.254.169.254,.internal,10.0.0.0/16,172.20.0.0/16',
    });
    expect(await stack.delete()).toMatchObject({ succeeded: true });
    expect(await sources()).toEqual([undefined, undefined]);
  } finally {
    await account.stop();
  }
});
