import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readInputs } from '../../../cli/try/inputs.ts';
import { file } from '../command.ts';

const parent = (child) => `
Parameters:
  QSS3BucketName: {Type: String}
  QSS3KeyPrefix: {Type: String, AllowedPattern: '[a-z/]*'}
Conditions:
  UsingDefaultBucket: !Equals [!Ref QSS3BucketName, aws-quickstart]
Resources:
  Child:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub
        - https://\${Bucket}.s3.amazonaws.com/\${QSS3KeyPrefix}submodules/eks/${child}
        - Bucket: !If [UsingDefaultBucket, !Sub '\${QSS3BucketName}-\${AWS::Region}', !Ref QSS3BucketName]
`;

test("a Quick Start's bucket and prefix need no value to find its submodules", async () => {
  file('submodules/eks/child.json', { Resources: { Queue: { Type: 'AWS::SQS::Queue' } } });
  const { names } = await readInputs([file('templates/main.yaml', parent('child.json'))], {});
  expect(names).toEqual(['main', 'Child', 'Child/Queue']);
});

test('a nested template that is not there is named with its line before anything starts', async () => {
  await expect(readInputs([file('templates/lost.yaml', parent('lost.json'))], {})).rejects.toThrow(
    /lost\.yaml:11: No local file matches TemplateURL .*\/submodules\/eks\/lost\.json/,
  );
});

test('our own provider is found in the package, under a copy of the parent that ships with it', async () => {
  const [, root] = ['workload.yaml', 'quickstart.yaml'].map((name) =>
    file(`own/${name}`, readFileSync(`templates/${name}`, 'utf8')),
  );
  const { names } = await readInputs([root], {});
  expect(names).toContain('ProviderStack/GatewayFunction');
});
