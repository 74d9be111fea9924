import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { App, CfnResource, NestedStack, Stack, Stage } from 'aws-cdk-lib';
import { listStacks, readAssembly, selectStacks } from '../../../cli/template/assembly.ts';
import { findNestedTemplate } from '../../../cli/template/nested.ts';
import { file, scratch } from '../command.ts';

const queue = (scope, properties) => new CfnResource(scope, 'Queue', { type: 'AWS::SQS::Queue', properties });

const outdir = join(scratch, 'cdk.out');
const app = new App({ outdir });
const [user, base] = [new Stack(app, 'User'), new Stack(app, 'Base', { stackName: 'the-base' })];
queue(user, { QueueName: queue(base).ref });
new Stack(app, 'Empty');
const stage = new Stage(app, 'Prod', { env: { account: '111111111111', region: 'eu-west-1' } });
queue(new NestedStack(new Stack(stage, 'App'), 'Inner'));
app.synth();

test('stacks come in an order to deploy them in, with those of stages and without empty ones', () => {
  expect(listStacks(outdir)).toMatchObject([
    { id: 'Base', name: 'the-base', stage: '', region: undefined },
    { id: 'User', needs: ['Base'] },
    { id: 'Prod/App', name: 'Prod-App', stage: 'Prod', account: '111111111111', region: 'eu-west-1' },
  ]);
});

test('a stack is selected by id, name or pattern', () => {
  const select = (pattern) => selectStacks(listStacks(outdir), pattern).map(({ id }) => id);
  expect(['Base', 'the-base', 'Prod/*'].map(select)).toEqual([['Base'], ['Base'], ['Prod/App']]);
  expect(() => select('Other')).toThrow('It has Base, User, Prod/App');
});

test('a nested template is found through the asset manifest', async () => {
  const { template } = (await readAssembly(outdir)).at(-1);
  const [nested] = template.resources.values();
  const key = /\w{64}\.json/.exec(JSON.stringify(nested.properties))[0];
  const found = findNestedTemplate(template, nested, `https://s3.amazonaws.com/bucket/${key}`);
  expect(basename(found)).toMatch(/nested\.template\.json$/);
  expect(readFileSync(found, 'utf8')).toContain('AWS::SQS::Queue');
});

test('a damaged manifest is named', () => {
  file('damaged/manifest.json', '{"version": "1", "artifacts": [');
  expect(() => listStacks(join(scratch, 'damaged'))).toThrow(/manifest\.json is not as the CDK writes it/);
});
