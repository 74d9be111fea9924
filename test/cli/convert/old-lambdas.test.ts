import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { convertTemplate } from '../../../cli/convert/template-tree.ts';
import { parseTemplate } from '../../../cli/template/read.ts';
import { convert, fixture } from './run-convert.ts';

const OLD = readFileSync(fixture('old-lambdas.yaml'), 'utf8');
const migrated = (text, step?) => convertTemplate({ name: 'stack.yaml', text }, step);
const bodyOf = ({ output }) => parseTemplate(output, 'stack.yaml').body;
const each = (result, read) =>
  Object.fromEntries(Object.entries(bodyOf(result).Resources).map(([id, one]) => [id, read(one)]));

describe("resources on the Quick Start's Lambdas", () => {
  const retained = migrated(OLD, 'retain');
  const adopted = migrated(retained.output, 'adopt');

  test('are named in a warning without a step, and keep their token', () => {
    const result = migrated(OLD);
    expect(result.warnings).toContainEqual(
      expect.stringMatching(/^Proxy, Chart, Config, Read: still on .*--step retain/),
    );
    expect(bodyOf(result).Resources.Chart.Properties).toEqual(bodyOf({ output: OLD }).Resources.Chart.Properties);
  });

  test('are retained first, with no property changed', () => {
    expect(() => migrated(OLD.slice(0, OLD.indexOf('  Registered:')), 'adopt')).toThrow('Proxy has no DeletionPolicy');
    expect(each(retained, (one) => one.Properties)).toEqual(each({ output: OLD }, (one) => one.Properties));
    expect(each(retained, (one) => one.DeletionPolicy)).toEqual({
      Proxy: 'Retain',
      Chart: 'Retain',
      Config: 'Retain',
      Registered: 'Retain',
    });
  });

  test('then get our token and new logical ids, and their references follow', () => {
    const ours = ['Proxy', 'Chart', 'Config', 'Read', 'Registered'].map((id) => `${id}Kube`);
    expect(each(adopted, (one) => one.Properties.ServiceToken.Ref)).toEqual(
      Object.fromEntries([...ours, 'ProxyKubeAwsNode', 'ProxyKubeKubeProxy'].map((id) => [id, 'ServiceToken'])),
    );
    expect(bodyOf(adopted).Resources).toMatchObject({
      ChartKube: {
        Type: 'Custom::Helm',
        DependsOn: ['ProxyKube', 'ProxyKubeAwsNode', 'ProxyKubeKubeProxy'],
        Properties: { Adopt: true },
      },
      ConfigKube: {
        Properties: {
          Manifest: { data: { release: { Ref: 'ChartKube' }, service: { 'Fn::GetAtt': 'ChartKube.Service0' } } },
        },
      },
      ReadKube: { Properties: { Name: { 'Fn::Sub': 'configmap/${ConfigKube.name}' } } },
    });
    expect(adopted.notes.at(-1)).toContain('unless you set OwnAdopted: true');
    expect(adopted.output).not.toContain('Retain');
    expect(adopted.warnings.join('\n')).toMatch(/Chart: it has no Name.*Helm 2.*Config: .*generated name/s);
  });

  test('are not moved a second time', () => {
    expect(() => migrated(adopted.output, 'retain')).toThrow(
      /needs no converting.*ServiceToken .* taken for cfn-kube's/,
    );
  });
});

describe('a token', () => {
  const stack = (token, more = '') => `Parameters:
  ServiceToken: {Type: String}
  HelmServiceToken: {Type: String}
  KubeManifestLambdaArn: {Type: String}
Resources:
  Chart: {Type: Custom::Helm, Properties: {ServiceToken: !Ref HelmServiceToken, Chart: a, Name: a, Namespace: a}}
  Config: {Type: Custom::KubeManifest, Properties: {ServiceToken: ${token}, Url: s3://a/b${more}}}
  Other: {Type: Custom::KubeManifest, Properties: {ServiceToken: {Ref: KubeManifestLambdaArn}, Url: s3://a/c}}
  Registered: {Type: AWSQS::Kubernetes::Resource, Properties: {ClusterName: prod, Url: s3://a/d}}
`;
  const retainedIn = (output) =>
    Object.entries(each({ output }, (one) => one.DeletionPolicy)).flatMap(([id, policy]) => (policy ? id : []));

  test.each([
    ['!Ref KubeManifestLambdaArn', '', ['Config', 'Other'], /\(Config, Other\) is taken for an old Lambda/],
    [
      '!Ref KubeManifestLambdaArn',
      ', Sha256: ab',
      [],
      /\(Config, Other\) is taken for cfn-kube's, since Config has Sha256/,
    ],
    ['!Ref KubeManifestLambdaArn', ', Namespace: shop', [], /is taken for cfn-kube's, since Config has Namespace/],
    [
      '!ImportValue kube-ServiceToken',
      '',
      ['Other'],
      /kube-ServiceToken \(Config\) is taken for cfn-kube's, by its name/,
    ],
  ])('%s%s is judged, and the judgement is printed', (token, more, old, note) => {
    const { output, notes } = migrated(stack(token, more), 'retain');
    expect(retainedIn(output)).toEqual(['Chart', ...old, 'Registered']);
    expect(notes).toContainEqual(expect.stringMatching(note));
    expect(notes[0]).toMatch(/HelmServiceToken \(Chart\) is taken for an old Lambda.*--our-token HelmServiceToken/);
  });

  test('is whose the flags say', () => {
    const run = (...flags) => convert(['-', '--step', 'retain', ...flags], stack('!Ref ServiceToken'));
    const { stdout, stderr } = run(
      '--old-token',
      'ServiceToken',
      '--our-token',
      'HelmServiceToken',
      '--our-token',
      'Other',
    );
    expect(retainedIn(stdout)).toEqual(['Config', 'Registered']);
    expect(stderr.match(/as you said/g)).toHaveLength(3);
    expect(run('--old-token', 'Typo').stderr).toMatch(/Typo is not the ServiceToken.*has HelmServiceToken, /);
    expect(run('--old-token', 'Chart', '--our-token', 'HelmServiceToken').stderr).toContain('is both');
  });
});

describe('HttpProxy', () => {
  test("becomes a ConfigMap and two patches, under the resource's condition", () => {
    const { Proxy: configMap, ProxyAwsNode, ProxyKubeProxy } = bodyOf(migrated(OLD)).Resources;
    expect(Object.keys(configMap.Properties)).toEqual([
      'ServiceToken',
      'KubeConfigPath',
      'Namespace',
      'Adopt',
      'Manifest',
    ]);
    for (const patch of [ProxyAwsNode, ProxyKubeProxy]) {
      expect(patch).toMatchObject({ Type: 'Custom::KubePatch', Condition: 'EnableProxy', DependsOn: 'Proxy' });
    }
  });

  test('leaves a manifest beside it in place, and follows an Fn::If, in JSON too', () => {
    const HttpProxy = { 'Fn::If': ['Direct', { Ref: 'AWS::NoValue' }, 'http://proxy'] };
    const Manifest = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a' } };
    const Properties = { ServiceToken: 'arn', ClusterName: 'prod', Manifest };
    const template = {
      Conditions: { Direct: { 'Fn::Equals': ['a', 'b'] } },
      Resources: { Both: { Type: 'Custom::KubeManifest', Properties: { ...Properties, HttpProxy, VpcId: 'vpc-1' } } },
    };
    const { Conditions, Resources } = JSON.parse(migrated(JSON.stringify(template)).output);
    expect(Resources.Both).toEqual({ Type: 'Custom::KubeManifest', Properties });
    expect(Conditions.BothHasProxy).toEqual({ 'Fn::Not': [{ Condition: 'Direct' }] });
    expect(Resources.BothProxy).toMatchObject({
      Condition: 'BothHasProxy',
      Properties: { Manifest: { data: { HTTPS_PROXY: 'http://proxy' } } },
    });
  });
});
