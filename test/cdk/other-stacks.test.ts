import { expect, test } from '@jest/globals';
import { Stack } from 'aws-cdk-lib';
import { KubeManifest, KubeProvider } from '../../cdk/index.ts';
import { addOneOfEach, largeConfigMap, newApp, synthesize, withProvider } from './support.ts';

test("a provider object can be used in another stack, which then depends on the provider's", () => {
  const { app, stack, provider } = withProvider();
  const other = new Stack(app, 'Other');
  addOneOfEach(other, provider);
  expect(synthesize(other).sole('Custom::KubeManifest').ServiceToken).toMatch(/^<Shop:Exports.*Gateway/);
  expect(other.dependencies).toEqual([stack]);
  expect(stack.dependencies).toEqual([]);
});

test('stacks that import one role give it policies of different names, which their resources wait for', () => {
  const app = newApp();
  const stacks = ['One', 'Two'].map((id) => {
    const stack = new Stack(app, id);
    const attributes = { serviceToken: 'arn:aws:lambda:us-east-1:123456789012:function:g', clusterName: 'prod' };
    const provider = KubeProvider.fromKubeProviderAttributes(stack, 'Kube', {
      ...attributes,
      roleArn: 'arn:aws:iam::123456789012:role/w',
    });
    new KubeManifest(stack, 'Manifest', { provider, manifest: largeConfigMap });
    return stack;
  });
  const [one, two] = stacks.map((stack) => synthesize(stack));
  expect(one.sole('AWS::IAM::Policy').PolicyName).not.toBe(two.sole('AWS::IAM::Policy').PolicyName);
  expect(one.outliving(one.only('Custom::KubeManifest'))).toContain(one.only('AWS::IAM::Policy'));
});
