// What a real account does and the sandbox by itself does not, with stand-ins for those answers.
import { dirname } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { startRunner } from '../../../cli/runner/index.ts';
import { queryRefusal, queryResult } from '../../../cli/sandbox/aws/cloudformation.ts';
import { sessionTokenOf } from '../../../cli/sandbox/session-token.ts';
import { readTemplate } from '../../../cli/template/read.ts';
import { startHarness, unique } from '../../support/index.ts';
import { file, runCli } from '../command.ts';

const harness = await startHarness();
const account = await startRunner(harness.aws);
afterAll(() => account.stop());
const cli = (...args) => runCli(args, harness.aws.env);

const Namespace = await harness.namespace('account');
const stack = account.stack(unique('app'));
const text = (port = 5432, mode = 'a') => `Description: ✅ ok
Parameters:
  Password: {Type: String, NoEcho: true}
Resources:
  Db: {Type: "AWS::RDS::DBInstance", Properties: {MasterUserPassword: !Ref Password}}
  App:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: ${harness.lambda.arnOf('gateway')}
      ClusterName: sandbox
      Namespace: ${Namespace}
      Manifest: !Sub
        - |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings}
          data:
            title: ✅ ok
            mode: ${mode}
            host: \${Db.Endpoint.Address}:${port}
            zone: \${Zone}
          ---
          {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: "\${Password}"}}
        - Zone: !Select [1, !GetAZs ""]
`;
const deployed = file('app.yaml', text());
const created = await stack.create(await readTemplate(deployed), { Password: 'first-password' });
harness.aws.serve('cloudformation', (call) =>
  call.operation === 'GetTemplate'
    ? queryResult(call, { TemplateBody: text().replace(/\P{ASCII}/gu, '?') })
    : undefined,
);

test('what CloudFormation hides or garbles is no change, and what changes beside it shows', async () => {
  expect(created.succeeded).toBe(true);
  await harness.kubectl(['patch', 'cm/settings', '-n', Namespace, '-p', '{"data": {"zone": "us-east-1f"}}']);
  const changed = async (...args) => {
    const { code, stdout } = await cli(...args, '--stack', stack.name, '--json');
    const { resources } = JSON.parse(stdout);
    return [
      code,
      ...resources.flatMap(({ changes }) => changes.flatMap(({ fields }) => fields.map(({ path }) => path))),
    ];
  };
  expect(
    await Promise.all([
      changed('diff', deployed, '-p', 'Password=first-password'),
      changed('drift'),
      changed('diff', deployed, '-p', 'Password=second-password'),
      changed('diff', file('mode.yaml', text(5432, 'b'))),
      changed('diff', file('port.yaml', text(5433))),
      changed('drift', '--set', 'Fn::GetAZs=us-east-1a,us-east-1c'),
    ]),
  ).toEqual([
    [0],
    [0],
    [1, 'data.password'],
    [1, 'data.mode'],
    expect.arrayContaining([1, 'data.host']),
    [1, 'data.zone'],
  ]);
});

test('throttling is outlasted', async () => {
  let refusals = 4;
  harness.aws.serve('cloudformation', ({ operation }) =>
    operation === 'ListStackResources' && refusals-- > 0 ? queryRefusal('Throttling', 'Rate exceeded') : undefined,
  );
  expect(await cli('status', '--stack', stack.name)).toMatchObject({ code: 0, stderr: '' });
  expect(refusals).toBe(-1);
});

test("a stack is read in its own account, through its lookup role, and never in the caller's", async () => {
  const appIn = (id, role) => {
    const lookupRole = role && { arn: `arn:\${AWS::Partition}:iam::${id}:role/${role}-\${AWS::Region}` };
    const properties = { templateFile: 'a.json', lookupRole };
    const artifact = { type: 'aws:cloudformation:stack', environment: `aws://${id}/us-east-1`, properties };
    file(`${id}${role}/a.json`, { Resources: { Queue: { Type: 'AWS::SQS::Queue' } } });
    return dirname(file(`${id}${role}/manifest.json`, { version: '48.0.0', artifacts: { [stack.name]: artifact } }));
  };
  harness.aws.serve('sts', ({ body }) => (body.includes('shut') ? queryRefusal('AccessDenied', 'No') : undefined));
  const readers = new Set();
  harness.aws.observe(
    ({ operation, headers }) => operation === 'GetTemplate' && readers.add(headers['x-amz-security-token']),
  );

  for (const refused of await Promise.all([
    cli('diff', appIn('222222222222')),
    cli('drift', appIn('222222222222', 'shut')),
  ]))
    expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('account 222222222222') });
  expect([...readers]).toEqual([]);
  expect((await cli('drift', appIn('222222222222', 'lookup'))).code).toBe(0);
  expect((await cli('drift', appIn('123456789012', 'shut'))).code).toBe(0);
  expect([...readers]).toEqual([sessionTokenOf('arn:aws:iam::222222222222:role/lookup-us-east-1'), undefined]);
});
