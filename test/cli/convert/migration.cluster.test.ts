import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { convertTemplate } from '../../../cli/convert/templates.ts';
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
