import { expect, test } from '@jest/globals';
import { Aspects, CfnParameter, Fn } from 'aws-cdk-lib';
import { Match } from 'aws-cdk-lib/assertions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { propertiesOf } from '../../cdk/cfn-resource.ts';
import { ExactInteger, HelmRelease, KubeAssertions, KubectlTakeover, KubeManifest } from '../../cdk/index.ts';
import { importCluster } from './clusters.ts';
import { configMap, largeConfigMap, withImportedProvider } from './support.ts';

const { stack, provider } = withImportedProvider();
const queue = new Queue(stack, 'Queue');
const data = {
  url: queue.queueUrl,
  mixed: `"${new CfnParameter(stack, 'Text').valueAsString}"\n${Fn.importValue('a')}`,
  replicas: new CfnParameter(stack, 'Replicas', { type: 'Number' }).valueAsNumber,
  nothing: null,
  port: '80',
};
const manifest = (id, props) => new KubeManifest(stack, id, { provider, ...props });
const release = (id, values?) => new HelmRelease(stack, id, { provider, chart: 'oci://host/app', values });
const text = `apiVersion: v1\nkind: ConfigMap\ndata: {url: ${queue.queueUrl}, mode: 0644}\n---\napiVersion: v1\nkind: Pod`;
const made = {
  tokens: manifest('Tokens', { manifest: { ...configMap, data } }),
  text: manifest('Yaml', { manifest: text }),
  asset: manifest('Large', { manifest: largeConfigMap }),
  remote: manifest('Remote', { url: 's3://bucket/app.yaml' }),
  values: release('Web', { ...data, seed: new ExactInteger('9007199254740993') }),
  defaults: release('Plain'),
  taken: importCluster(stack, 'Cluster', 'prod').addManifest('Old', { ...configMap, metadata: { name: 'old' } }),
};
Aspects.of(stack).add(new KubectlTakeover({ provider, step: 'adopt' }));
const kube = KubeAssertions.fromStack(stack);

test('a token is what the stack resolves it to', () => {
  expect(kube.manifestOf(made.tokens)).toEqual([{ ...configMap, data: stack.resolve(data) }]);
  expect(kube.valuesOf(made.values)).toEqual({ ...stack.resolve(data), seed: '9007199254740993' });
  expect(kube.valuesOf(made.defaults)).toEqual({});
});

test('text, an asset and what was taken over are objects too', () => {
  expect(kube.manifestOf(made.text)).toEqual([
    { ...configMap, data: { url: { Ref: 'Queue4A7E3555' }, mode: 420 } },
    { apiVersion: 'v1', kind: 'Pod' },
  ]);
  expect(kube.manifestOf(made.asset)).toEqual([largeConfigMap]);
  expect(kube.manifestOf(made.taken)).toMatchObject([{ metadata: { name: 'old' } }]);
});

test("the CDK's matchers see into the template", () => {
  const has = (kind) => () =>
    kube.template.hasResourceProperties('Custom::KubeManifest', {
      Manifest: Match.arrayWith([Match.objectLike({ kind })]),
    });
  expect(has('Pod')).not.toThrow();
  expect(has('Job')).toThrow('none match');
  kube.template.hasResourceProperties('Custom::HelmRelease', { Values: { port: '80' } });
});

test("another language's integer is refused if jsii may have rounded it, and Java's maps get an order", () => {
  const { stack, provider } = withImportedProvider();
  const release = (id, values) => new HelmRelease(stack, id, { provider, chart: 'oci://host/app', values });
  process.env.JSII_AGENT = 'Java/17';
  try {
    expect(() => release('Large', { a: [2 ** 53] })).toThrow('values.a.0 is too large');
    const sorted = release('Sorted', { b: 2 ** 53 - 1, a: 1e300 }).node.defaultChild.node.defaultChild;
    expect(propertiesOf(sorted).ValueYaml).toBe('{"a":1e+300,"b":9007199254740991}');
  } finally {
    delete process.env.JSII_AGENT;
  }
});

test('what it cannot give is an error', () => {
  expect(() => kube.manifestOf(made.remote)).toThrow('at a URL');
  expect(() => kube.valuesOf(made.tokens)).toThrow('one Custom::HelmRelease of the stack Shop, and holds 0');
});
