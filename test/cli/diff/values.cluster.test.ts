import { afterAll, expect, test } from '@jest/globals';
import { startRunner } from '../../../cli/runner/index.ts';
import { readTemplate } from '../../../cli/template/read.ts';
import { startHarness, unique } from '../../support/index.ts';
import { serveChart } from '../../support/small-chart.ts';
import { file, runCli } from '../command.ts';

const ECHO = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: echo}\ndata: {values: {{ toJson .Values | quote }}}';

const harness = await startHarness();
const [account, charts] = [await startRunner(harness.aws), await serveChart(harness, ECHO)];
afterAll(() => Promise.all([account.stop(), charts.close()]));

test('diff names each guessed type, and Fn::ToJsonString needs no guess', async () => {
  const [Namespace, stack] = [await harness.namespace('values'), account.stack(unique('values'))];
  const pin = { Ref: 'Pin' };
  const Properties = {
    ServiceToken: harness.lambda.arnOf('gateway'),
    ClusterName: 'sandbox',
    Namespace,
    Chart: `${charts.url}/small-1.0.0.tgz`,
    Values: { greeting: pin, guessed: pin, log: { fmt: '{name}' } },
    ValueYaml: { 'Fn::ToJsonString': { exact: pin, ratio: 0.5, on: 'true', maxBytesPerKey: 2000000 } },
  };
  const path = file('values.json', {
    Transform: 'AWS::LanguageExtensions',
    Parameters: { Pin: { Type: 'String' } },
    Resources: { App: { Type: 'Custom::HelmRelease', Properties } },
  });
  expect(await stack.create(await readTemplate(path), { Pin: '4711' })).toMatchObject({ succeeded: true });
  const { data } = await harness.get(`/api/v1/namespaces/${Namespace}/configmaps/echo`);
  expect(JSON.parse(data.values)).toEqual({
    ...{ greeting: '4711', guessed: 4711, log: { fmt: '{name}' } },
    ...{ exact: '4711', ratio: 0.5, on: 'true', maxBytesPerKey: 2000000 },
  });

  const { stdout } = await runCli(['diff', path, '--stack', stack.name, '-p', 'Pin=815'], harness.aws.env);
  expect(stdout).toContain('the chart does not give the type of guessed (number), so it is guessed');
});
