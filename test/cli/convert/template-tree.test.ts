import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Linter } from '../../../cli/lint/lint.ts';
import { parseTemplate } from '../../../cli/template/read.ts';
import { file, scratch } from '../command.ts';
import { convert } from './run-convert.ts';

const nested = (id, path, more = '') => `
  ${id}:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub https://\${Bucket}.s3.amazonaws.com/\${Prefix}${path}${more}`;
const parent = (...stacks) => `Parameters:
  Bucket: {Type: String}
  Prefix: {Type: String, Default: quickstart/}
Resources:${stacks.join('')}
`;
const PASSED = '\n      Parameters: {Bucket: !Ref Bucket}';
const QUEUE = '# as it was\r\nResources: {Queue: {Type: "AWS::SQS::Queue"}}';

const root = file(
  'tree/templates/root.yaml',
  parent(
    nested('Cluster', 'submodules/eks/templates/root.yaml'),
    nested('Workload', 'templates/workload/main.yaml', PASSED),
    nested('Queue', 'templates/queue.yaml'),
  ),
);
file('tree/templates/queue.yaml', QUEUE);
file(
  'tree/templates/workload/main.yaml',
  parent(nested('Blue', 'templates/workload/app.yaml'), nested('Green', 'templates/workload/app.yaml')),
);
file(
  'tree/templates/workload/app.yaml',
  `Parameters:
  ServiceToken: {Type: String, Default: another, Description: 'of someone
  else'}
Resources:
  Budget:
    Type: AWSQS::Kubernetes::Resource
    Properties:
      ClusterName: prod
      Manifest: !Sub |
        apiVersion: policy/v1beta1
        kind: PodDisruptionBudget
        metadata: {name: "\${AWS::StackName}"}
`,
);
const bodyOf = (path) => parseTemplate(readFileSync(join(scratch, path), 'utf8'), path).body;

test('a whole tree goes through both steps, and each parent passes the token down', async () => {
  const first = convert([root, '--step', 'retain', '--out', join(scratch, 'retained')]);
  expect(first).toMatchObject({ status: 0, stdout: '' });
  expect(first.stderr).toMatch(/root\.yaml: Cluster: no local file matches/);
  expect(first.stderr).toMatch(/app\.yaml: Budget: Kubernetes 1\.25 removed .* Use policy\/v1/);
  expect(bodyOf('retained/workload/app.yaml').Resources.Budget.DeletionPolicy).toBe('Retain');
  expect(readFileSync(join(scratch, 'retained/queue.yaml'), 'utf8')).toBe(QUEUE);

  const second = convert([join(scratch, 'retained/root.yaml'), '--step', 'adopt', '--out', join(scratch, 'adopted')]);
  expect(second.stderr).toContain('Wrote 4 templates');
  const passedBy = (path) => Object.values(bodyOf(path).Resources).map(({ Properties }) => Properties.Parameters);
  const token = { Ref: 'ServiceToken' };
  expect(passedBy('adopted/root.yaml')).toEqual([
    undefined,
    { Bucket: { Ref: 'Bucket' }, ServiceToken: token },
    undefined,
  ]);
  expect(passedBy('adopted/workload/main.yaml')).toEqual([{ ServiceToken2: token }, { ServiceToken2: token }]);
  expect(bodyOf('adopted/workload/app.yaml').Resources.BudgetKube.Properties).toMatchObject({
    ServiceToken: { Ref: 'ServiceToken2' },
    Adopt: true,
  });
  const linter = new Linter();
  await linter.checkFile(join(scratch, 'adopted/root.yaml'));
  expect([linter.templates.size, linter.problems.filter(({ severity }) => severity !== 'warning')]).toEqual([4, []]);
});

test('a nested template that skipped the first step is named, and nothing is written', () => {
  const { status, stderr } = convert([root, '--step', 'adopt', '--out', join(scratch, 'skipped')]);
  expect([status, existsSync(join(scratch, 'skipped'))]).toEqual([1, false]);
  expect(stderr).toMatch(/app\.yaml: Budget has no DeletionPolicy: Retain/);
});

test('without --out, a parent is not said to need no converting', () => {
  const { status, stderr } = convert([root]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/app\.yaml.* must be converted too\. Give --out/);
});

test('manifests are checked for removed APIs too', () => {
  const { stderr } = convert(['-'], '{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}');
  expect(stderr).toContain('Kubernetes 1.25 removed the CronJob of batch/v1beta1. Use batch/v1');
});
