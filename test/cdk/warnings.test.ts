import { describe, expect, test } from '@jest/globals';
import { CfnOutput, CfnParameter, Fn, Lazy, SecretValue, Stack } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { HelmRelease, KubeGet, KubeManifest, KubePatch, KubeProvider } from '../../cdk/index.ts';
import { configMap, newApp, synthesize, warningsIn, withImportedProvider, withProvider } from './support.ts';

const chart = 'oci://host/app';

test.each([
  [HelmRelease, { chart, adopt: true }, /without releaseName/],
  [HelmRelease, { chart, adopt: true, releaseName: 'web' }, undefined],
  [HelmRelease, { chart, value: {} }, /"value" is unknown.*Did you mean values/],
  [HelmRelease, { chart, repository: 'https://a' }, /"repository" is unknown.*repoUrl/],
  [HelmRelease, { chart, repository: undefined }, undefined],
  [KubeManifest, { manifest: configMap, overwrite: true }, /"overwrite" is unknown/],
  [KubeGet, { name: 'svc/web', jsonPath: '{.a}', adopt: true }, /"adopt" is unknown/],
  [KubePatch, { name: 'svc/web', patch: {}, type: 'merge' }, /"type" is unknown/],
])('%p with %j warns: %p', (Construct, props, warning) => {
  const { stack, provider } = withImportedProvider();
  new Construct(stack, 'It', { provider, ...props });
  expect(warningsIn(stack)).toEqual(warning ? [expect.stringMatching(warning)] : []);
});

test.each([
  [{ vpcSubnet: {} }, /Did you mean vpcSubnets/],
  [{ vpcEndpoints: ['eks'] }, /oidc\.eks.*unresolvable/],
  [{ vpcEndpoints: ['eks', 'oidc-eks'] }, undefined],
  [{ vpcEndpoints: ['s3', 'kms'] }, undefined],
])('a provider with %j warns: %p', (props, warning) => {
  expect(warningsIn(withProvider(props).stack)).toEqual(warning ? [expect.stringMatching(warning)] : []);
});

test('an S3 endpoint with no route table is refused', () => {
  const stack = new Stack(newApp(), 'Shop');
  const attributes = { vpcId: 'vpc-1', availabilityZones: ['a'], privateSubnetIds: ['subnet-1'] };
  const vpc = ec2.Vpc.fromVpcAttributes(stack, 'Vpc', attributes);
  expect(() => new KubeProvider(stack, 'Kube', { vpc, clusterName: 'a', vpcEndpoints: ['s3'] })).toThrow('route table');
});

describe('secrets', () => {
  test('an ssm-secure reference gets the spelling that CloudFormation accepts, wherever it is', () => {
    const { stack, provider } = withImportedProvider();
    const password = SecretValue.ssmSecure(new CfnParameter(stack, 'Name').valueAsString, '2');
    const data = {
      literal: 'a {{resolve:ssm-secure:/literal}}',
      token: password.unsafeUnwrap(),
      late: Lazy.string({ produce: () => '{{resolve:ssm-secure:/late}}' }),
      joined: Fn.join('-', ['a', SecretValue.ssmSecure('/joined').unsafeUnwrap()]),
      other: '{{resolve:secretsmanager:db}}',
    };
    new KubeManifest(stack, 'Manifest', { provider, manifest: { ...configMap, data } });
    new KubePatch(stack, 'Patch', { provider, name: 'cm/a', patch: 'data: {a: "{{resolve:ssm-secure:/a}}"}' });
    new HelmRelease(stack, 'Release', { provider, chart, values: data, repoCredentials: { password } });
    const { body, sole } = synthesize(stack, { Name: '/db' });
    expect(JSON.stringify(body)).not.toContain('resolve:ssm-secure');
    expect(sole('Custom::HelmRelease').RepoCredentials).toEqual({ Password: '{{cfn-kube:ssm-secure:/db:2}}' });
    expect(JSON.parse(sole('Custom::KubeManifest').Manifest)[0].data).toEqual({
      literal: 'a {{cfn-kube:ssm-secure:/literal}}',
      token: '{{cfn-kube:ssm-secure:/db:2}}',
      late: '{{cfn-kube:ssm-secure:/late}}',
      joined: 'a-{{cfn-kube:ssm-secure:/joined}}',
      other: '{{resolve:secretsmanager:db}}',
    });
  });

  test("only a Secret's value in an output is warned of", () => {
    const { stack, provider } = withImportedProvider();
    const jsonPath = '{.data.a}';
    const get = (id, name) => new KubeGet(stack, id, { provider, name, jsonPath }).value;
    const manifest = new KubeManifest(stack, 'Manifest', {
      provider,
      manifest: [{ apiVersion: 'v1', kind: 'Secret' }, configMap],
      attributes: { First: { jsonPath }, Open: { object: 'ConfigMap/a', jsonPath } },
    });
    get('Unused', 'secret/db');
    const shown = [get('Db', 'secret/db'), get('Web', 'svc/web'), ...['First', 'Open'].map(manifest.attribute)];
    for (const [index, value] of shown.entries()) new CfnOutput(stack, `Out${index}`, { value: `is ${value}` });
    synthesize(stack);
    expect(warningsIn(stack)).toEqual([expect.stringContaining('Shop/Out2'), expect.stringContaining('Shop/Out0')]);
  });
});
