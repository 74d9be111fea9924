import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { inspect, newFolder } from '../../cdk/support.ts';
import { runCli } from '../command.ts';

const WORKLOAD = `
Parameters:
  HelmLambdaArn: {Type: String}
  KubeGetLambdaArn: {Type: String}
  WorkerRoleName: {Type: String}
  QSS3BucketRegion: {Type: String}
  K8sSubnetIds: {Type: String}
  Password: {Type: String, NoEcho: true}
  Version: {Type: String, Default: "1.10", AllowedValues: ["1.10", "on"]}
  Zones: {Type: CommaDelimitedList, Default: "a,b"}
  Image: {Type: "AWS::SSM::Parameter::Value<String>", Default: /images/web}
  LogRetentionDays: {Type: Number, Default: 3}
Conditions:
  Never: !Equals [a, b]
Resources:
  Topic: {Type: AWS::SNS::Topic}
Outputs:
  Topic: {Value: !Ref Topic}
  Maybe: {Value: a, Condition: Never}
`;

test('the parent passes exactly what a workload declares, and asks for what the provider cannot give', async () => {
  const path = join(newFolder(), 'shop.yaml');
  writeFileSync(path, WORKLOAD);
  const { code, stdout } = await runCli(['parent', path]);
  expect(code).toBe(0);
  const { body, propertiesOf } = inspect(stdout, { K8sSubnetIds: 's1,s2', QSS3KeyPrefix: 'v1/', Password: 'given' });
  expect(propertiesOf('WorkloadStack')).toEqual({
    TemplateURL: expect.stringMatching(/\/v1\/templates\/shop\.yaml$/),
    Parameters: {
      HelmLambdaArn: '<ProviderStack.Outputs.ServiceToken>',
      KubeGetLambdaArn: '<ProviderStack.Outputs.ServiceToken>',
      WorkerRoleName: '<ProviderStack.Outputs.WorkerRoleName>',
      QSS3BucketRegion: 'us-east-1',
      K8sSubnetIds: 's1,s2',
      Password: 'given',
      Version: '1.10',
      Zones: 'a,b',
      Image: '/images/web',
      LogRetentionDays: 3,
    },
  });
  expect(body.Parameters).toMatchObject({
    Password: { NoEcho: true },
    Version: { AllowedValues: ['1.10', 'on'] },
    Image: { Type: 'String' },
    WorkloadLogRetentionDays: { Default: 3 },
  });
  expect(Object.keys(body.Outputs).slice(-2)).toEqual(['WorkerRoleArn', 'Topic']);
});
