// `--context`, on a control plane that stands for the user's own.
import { afterAll, expect, test } from '@jest/globals';
import { listen } from '../../../cli/sandbox/http.ts';
import { startSandbox } from '../../../cli/sandbox/index.ts';
import { differencesOf } from '../../../cli/try/differences.ts';
import { listEverything } from '../../../cli/try/leftovers.ts';
import { configMap, file, runCli, startCli } from '../command.ts';

const own = await startSandbox();
afterAll(() => own.stop());
const env = { KUBECONFIG: own.description.kubeconfigFile };
const EXAMPLE = ['templates/examples/hello.yaml', 'templates/examples/hello-v2.yaml'];

test("a release and a manifest live and die on the user's cluster, and nothing else is touched", async () => {
  const before = await listEverything(own.kube);
  const { printed, result, child } = startCli(['try', ...EXAMPLE, '--context', 'sandbox', '--diff', '--keep'], env);
  expect(await printed(/AWS_ENDPOINT_URL/)).toContain('+     spec.replicas: 2');
  const { items } = await own.kube.call('GET', '/apis/apps/v1/deployments');
  expect(items).toMatchObject([
    { metadata: { name: expect.stringMatching(/^hello-release-/) }, spec: { replicas: 2 } },
  ]);

  child.kill('SIGINT');
  expect(await result).toMatchObject({ code: 0, stdout: expect.stringContaining('Nothing is left in the cluster.') });
  expect(differencesOf(before, await listEverything(own.kube))).toEqual([]);
});

test('a context that may lead anywhere is not contacted unless the user insists', async () => {
  const seen = [];
  const proxy = await listen((request, response) => {
    seen.push(request.url);
    response.writeHead(403).end();
  });
  const kubeconfig = {
    clusters: [
      { name: 'far', cluster: { server: proxy.url, 'proxy-url': proxy.url, 'insecure-skip-tls-verify': true } },
    ],
    contexts: [{ name: 'far', context: { cluster: 'far' } }],
  };
  const Properties = { ServiceToken: 'a', ClusterName: 'a', Manifest: configMap('a') };
  const template = file('far.json', { Resources: { A: { Type: 'Custom::KubeManifest', Properties } } });
  const run = (...flags) =>
    runCli(['try', template, '--context', 'far', ...flags], { KUBECONFIG: file('far', kubeconfig) });
  try {
    expect(await run()).toMatchObject({ code: 1, stderr: expect.stringMatching(/not on loopback.*--allow-remote/) });
    expect(seen).toEqual([]);
    expect(await run('--allow-remote')).toMatchObject({ code: 1, stderr: expect.stringContaining('does not answer') });
    expect(seen).toEqual([`${proxy.url}/api`]);
  } finally {
    await proxy.close();
  }
});
