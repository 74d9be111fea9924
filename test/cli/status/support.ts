import { afterAll, expect } from '@jest/globals';
import { startRunner } from '../../../cli/runner/index.ts';
import { readTemplate } from '../../../cli/template/read.ts';
import { Storage } from '../../../cli/try/storage.ts';
import { startHarness, unique } from '../../support/index.ts';
import { file, runCli } from '../command.ts';

export const harness = await startHarness();
const account = await startRunner(harness.aws);
afterAll(() => account.stop());
const charts = { path: 'templates/examples/charts', destination: `s3://${unique('charts')}` };
export const [Chart] = await new Storage(harness.sandbox, []).add(charts);

/** A stack with a namespace and an API proxy of its own. */
export async function newStack(name = unique('app')) {
  const [Namespace, api] = [await harness.namespace('status'), await harness.proxyApi()];
  const stack = account.stack(name);
  const common = { ServiceToken: harness.lambda.arnOf('gateway'), ...api.access, Namespace, StateNamespace: Namespace };
  const resource = (type, properties) => ({ Type: `Custom::${type}`, Properties: { ...common, ...properties } });
  const cli = (...args) => runCli([...args, '--stack', name], harness.aws.env);
  return {
    Namespace,
    api,
    stack,
    cli,
    resource,
    manifest: (Manifest, rest) => resource('KubeManifest', { Manifest, ...rest }),
    kubectl: (...args) => harness.kubectl([...args, '-n', Namespace]),
    async deploy(Resources, expected = /^(CREATE|UPDATE)_COMPLETE$/) {
      const template = await readTemplate(file(`${unique('template')}.json`, { Resources }));
      const result = await (stack.deployment ? stack.update(template) : stack.create(template));
      expect(result).toMatchObject({ status: expect.stringMatching(expected) });
    },
    async status() {
      const { code, stdout } = await cli('status', '--json');
      const status = JSON.parse(stdout);
      const unwell = status.resources.flatMap(({ objects }) => objects).filter(({ health }) => health !== 'ready');
      return { code, unwell, ...status };
    },
  };
}
