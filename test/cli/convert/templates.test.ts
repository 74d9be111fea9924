import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { convertTemplate } from '../../../cli/convert/template-tree.ts';
import { parseTemplate } from '../../../cli/template/read.ts';
import { contractOf } from '../../../lambdas/contract/index.ts';
import { readYaml } from '../../../lambdas/kube/parsing/yaml/read.ts';
import { convert, fixture } from './run-convert.ts';

const OLD = readFileSync(fixture('awsqs.yaml'), 'utf8');
const bodyOf = (text) => parseTemplate(text, 'stack.yaml').body;
const migrated = (text, step?) => convertTemplate({ name: 'stack.yaml', text }, step);
const helm = (properties) => `Resources:\n  Chart:\n    Type: AWSQS::Kubernetes::Helm\n    Properties: ${properties}\n`;

describe('migrating an AWSQS template', () => {
  const { output, warnings } = migrated(OLD);
  const { Resources, Outputs } = bodyOf(output);

  test('gives our types, with only properties that they know', () => {
    expect(Object.values(Resources).map(({ Type }) => Type)).toEqual([
      'Custom::KubeManifest',
      'Custom::KubeGet',
      'Custom::HelmRelease',
    ]);
    for (const { Type, Properties } of Object.values(Resources)) {
      expect(Object.keys(Properties).filter((name) => !(name in contractOf(Type).properties))).toEqual([
        'ServiceToken',
      ]);
    }
    expect(Resources.Chart.Properties).toMatchObject({
      ClusterName: { Ref: 'Cluster' },
      RepoUrl: 'https://charts.example.com',
      RepoCredentials: { Username: 'me', Password: '{{resolve:secretsmanager:charts}}' },
      TimeoutMinutes: 10,
      Adopt: true,
    });
    expect(Resources.Read.Properties.JsonPath).toBe('{.data.home}{"!"}');
  });

  test('keeps comments, short tags and manifests', () => {
    expect(output).toMatch(/^# A stack that uses.*ClusterName: !Ref Cluster/s);
    expect(Resources.Config.Properties.Manifest).toEqual(bodyOf(OLD).Resources.Config.Properties.Manifest);
  });

  test('renames attributes in every spelling, and leaves local variables and escapes alone', () => {
    expect(Resources.Read.Properties.Name).toEqual({ 'Fn::Sub': 'configmap/${Config.name}' });
    expect(Outputs).toEqual({
      Id: { Value: { Ref: 'Read' } },
      Uid: { Value: { 'Fn::GetAtt': ['Config', 'uid'] } },
      Local: bodyOf(OLD).Outputs.Local,
    });
  });

  test('keeps the override file on top, and Values above ValueYaml', () => {
    const { Values, ValueYaml, CustomValueYaml } = Resources.Chart.Properties;
    expect([Values, CustomValueYaml]).toEqual([undefined, 's3://bucket/values.yaml']);
    const [
      separator,
      [
        first,
        {
          'Fn::Sub': [second, variables],
        },
      ],
    ] = ValueYaml['Fn::Join'];
    expect(Object.values(variables)).toEqual([{ Ref: 'Replicas' }, { 'Fn::GetAtt': 'Read.Value' }]);
    const resolved = second
      .replace('${CfnKubeValue0}', '2')
      .replace('${CfnKubeValue1}', "it's: #1")
      .replace('${!', '${');
    expect(readYaml(first + separator + resolved, 'ValueYaml').map(({ value }) => value)).toEqual([
      { image: { tag: 'old', name: 'web' } },
      {
        image: { tag: '1.10' },
        replicas: 2,
        cidrs: 'a,b',
        zones: ['a', 'b'],
        hosts: ["it's: #1"],
        'example.com/shell': '${HOME}',
      },
    ]);
  });

  test('leaves Values in place when there is no override file, less the escapes of --set', () => {
    const { Properties } = bodyOf(migrated(helm("{Chart: web, Values: {cidrs: 'a\\,b', zones: '{a\\,b,c}'}}")).output)
      .Resources.Chart;
    expect(Properties).toMatchObject({
      Values: { cidrs: 'a,b', zones: '{a\\,b,c}' },
      RepoUrl: 'https://charts.helm.sh/stable',
    });
  });

  test('says what it could not carry over', () => {
    expect(warnings.join()).toMatch(/Chart: VPCConfiguration.*Chart: CAFile/);
    const nameless = migrated(helm('{Chart: web, KubeConfig: arn}'));
    expect(nameless.warnings.join()).toMatch(/cfn-kube kubeconfig.*it has no Name/);
    expect(bodyOf(nameless.output).Resources.Chart.Properties.KubeConfigPath).toEqual({ Ref: 'KubeConfigPath' });
    expect(() => migrated(`${helm('{Chart: web}')}Outputs: {A: {Value: !GetAtt Chart.Resources}}`)).toThrow(
      'no counterpart',
    );
  });

  test('gives JSON for JSON', () => {
    expect(JSON.parse(migrated(JSON.stringify(bodyOf(OLD), null, '\t')).output)).toEqual(bodyOf(output));
  });

  test('explains the safe order', () => {
    const { stderr, status } = convert([fixture('awsqs.yaml')]);
    expect([status, stderr]).toEqual([0, expect.stringMatching(/1\. .*DeletionPolicy: Retain.*\n2\. .*Adopt/)]);
  });

  test('refuses to replace resources that are not retained', () => {
    expect(() => migrated(OLD, 'adopt')).toThrow('Config has no DeletionPolicy: Retain');
  });

  test('first retains the old resources, then adopts under new logical ids', () => {
    const retained = migrated(OLD, 'retain').output;
    expect(bodyOf(retained)).toMatchObject(bodyOf(OLD));
    expect(Object.values(bodyOf(retained).Resources).map(({ DeletionPolicy }) => DeletionPolicy)).toEqual([
      'Retain',
      undefined,
      'Retain',
    ]);

    const adopted = JSON.stringify(bodyOf(migrated(retained, 'adopt').output));
    expect(Object.keys(JSON.parse(adopted).Resources)).toEqual(['ConfigKube', 'ReadKube', 'ChartKube']);
    expect(JSON.parse(adopted.replace(/(Config|Read|Chart)Kube/g, '$1'))).toEqual(bodyOf(output));
  });
});
