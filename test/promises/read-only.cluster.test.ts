// Whoever holds only the plan alias can change nothing, and read no secret.
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { afterAll, expect, test } from '@jest/globals';
import { startRunner } from '../../cli/runner/index.ts';
import { readTemplate } from '../../cli/template/read.ts';
import { Storage } from '../../cli/try/storage.ts';
import { callReadOnly } from '../../lambdas/kube/client/read-only.ts';
import { configMap, file, runCli } from '../cli/command.ts';
import { startHarness, unique } from '../support/index.ts';

const harness = await startHarness();
const [api, account, Namespace] = [await harness.proxyApi(), await startRunner(harness.aws), await harness.namespace()];
afterAll(() => account.stop());

/** Plain words, which nothing masks for their looks. */
const CANARY = { theirs: 'yellowbird', referenced: 'goldfinch', value: 'siskin', overwritten: 'linnet' };
const SecretId = unique('secret');
await new SecretsManagerClient(harness.aws.clientConfig).send(
  new CreateSecretCommand({ Name: SecretId, SecretString: CANARY.referenced }),
);
const REFERENCE = `{{resolve:secretsmanager:${SecretId}}}`;
const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
const theirs = secret('theirs', { word: CANARY.theirs, other: CANARY.overwritten });
await harness.kubectl(['apply', '-n', Namespace, '-f', '-'], JSON.stringify(theirs));

file('chart/Chart.yaml', 'apiVersion: v2\nname: app\nversion: 1.0.0');
file(
  'chart/templates/all.yaml',
  `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  size: {{ quote .Values.size }}
  given: {{ quote .Values.given }}
  {{- if .Values.peek }}
  found: {{ lookup "v1" "Secret" .Release.Namespace "theirs" | toJson | quote }}
  {{- end }}
---
{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }}}, stringData: {word: {{ quote .Values.word }}}}`,
);
const chart = {
  path: file('chart/values.yaml', '{}').replace('/values.yaml', ''),
  destination: `s3://${unique('charts')}`,
};
const [Chart] = await new Storage(harness.sandbox, []).add(chart);

const common = { ServiceToken: harness.lambda.arnOf('gateway'), ...api.access, Namespace };
const resourcesOf = (size) => ({
  App: [
    'KubeManifest',
    { Manifest: [configMap('app', { size, given: REFERENCE }), secret('app', { word: REFERENCE })] },
  ],
  Web: ['HelmRelease', { Name: 'web', Chart, Values: { size, given: REFERENCE, word: CANARY.value } }],
  Patch: ['KubePatch', { Name: 'secret/theirs', Patch: { stringData: { other: size } } }],
});
const templateOf = (size) => {
  const entries = Object.entries(resourcesOf(size)).map(([id, [type, own]]) => [
    id,
    { Type: `Custom::${type}`, Properties: { ...common, ...own } },
  ]);
  return file(`${size}.json`, { Resources: Object.fromEntries(entries) });
};
const stack = account.stack(unique('app'));
const created = await stack.create(await readTemplate(templateOf('small')));

/** Runs `work`, and checks all that it did and gave. */
async function harmless(work) {
  expect(created.reason).toBeUndefined();
  const awsCalls = [];
  const stop = harness.aws.observe(({ operation }) => awsCalls.push(operation));
  api.requests.length = 0;
  const result = await work();
  await harness.lambda.idle();
  stop();
  expect(api.requests.filter(({ isWrite }) => isWrite).map(({ path }) => path)).toEqual([]);
  expect(awsCalls).not.toContain('GetSecretValue');
  const text = JSON.stringify(result);
  const forms = Object.values(CANARY).flatMap((word) => [word, btoa(word).replace(/.?=*$/, '')]);
  expect(forms.filter((form) => text.includes(form))).toEqual([]);
  return result;
}

const requestOf = (RequestType, type, own, LogicalResourceId = 'Other') => ({
  RequestType,
  RequestId: unique('request'),
  StackId: stack.id,
  LogicalResourceId,
  ResourceType: `Custom::${type}`,
  PhysicalResourceId: stack.resources.get(LogicalResourceId)?.physicalId,
  ResourceProperties: { ...common, ...own },
  OldResourceProperties: RequestType === 'Update' ? { ...common, ...own, TimeoutMinutes: '9' } : undefined,
});
const invoke = async (payload, name = 'gateway:plan') =>
  JSON.parse((await harness.lambda.invoke(name, payload)).payload);
const plan = (Plan, ...request) => invoke({ Plan, Request: requestOf(...request) });

test('diff, drift and status work through it, and say what they could not compare', async () => {
  await harness.kubectl(['patch', 'cm/web', '-n', Namespace, '-p', '{"data": {"given": "edited"}}']);
  const asked = new Set();
  const stop = harness.aws.observe(({ operation, accessKeyId, url }) => {
    if (operation === 'Invoke' && accessKeyId === harness.aws.env.AWS_ACCESS_KEY_ID)
      asked.add(decodeURIComponent(url.pathname));
  });
  const cli = (...args) => runCli([...args, '--stack', stack.name, '--read-only'], harness.aws.env);
  const [diff, drift, status] = await harmless(() =>
    Promise.all([cli('diff', templateOf('large'), '--json'), cli('drift'), cli('status')]),
  );
  stop();
  expect([...asked]).toEqual([expect.stringContaining(':function:gateway:plan/')]);
  expect([diff, drift, status].map(({ code, stderr }) => [code, stderr])).toEqual([
    [1, ''],
    [1, ''],
    [0, ''],
  ]);

  const { resources, notCompared } = JSON.parse(diff.stdout);
  const fields = [{ path: 'data.size', before: '"small"', after: '"large"' }];
  expect(resources.flatMap(({ changes }) => changes)).toEqual(
    ['app', 'web'].map((name) => ({ object: `ConfigMap/${Namespace}/${name}`, action: 'change', fields })),
  );
  expect(notCompared).toEqual(
    expect.arrayContaining([
      `App: ConfigMap/${Namespace}/app data.given`,
      `App: Secret/${Namespace}/app`,
      'Patch: the Secret that it patches',
      `Web: Secret/${Namespace}/web`,
      'Web: what its chart looks up in the cluster',
    ]),
  );
  expect(drift.stdout).toMatch(/\+ +data\.given: \(secret\) \(by kubectl-patch\)\n\nNot compared.*\n {2}App: Secret/);
});

test('it refuses an event in each form in which one can arrive', async () => {
  const event = {
    ...requestOf('Delete', ...resourcesOf('small').App, 'App'),
    ResponseURL: `${harness.aws.url}/answer`,
  };
  const following = { request: event, stack: { phase: 'forward', readAt: 0 }, since: 0, setbacks: 0 };
  const payloads = [
    event,
    { handOver: 1, event },
    { handOver: 1, following },
    { requestContext: {}, requestPayload: event },
  ];
  const before = harness.lambda.invocations.length;
  const answers = await harmless(() =>
    Promise.all([...payloads, { ...event, Plan: 'diff' }].map((one) => invoke(one))),
  );
  for (const answer of answers)
    expect(answer).toEqual({ status: 'failed', reason: expect.stringContaining('serves only') });
  expect(harness.lambda.invocations.length - before).toBe(answers.length);
});

test('no request gets a secret out of it, or learns whether a guess was right', async () => {
  const copy = [{ op: 'copy', from: '/data/word', path: '/metadata/annotations/word' }];
  const peek = ['Create', 'HelmRelease', { Name: 'peek', Chart, Values: { peek: 'true' } }];
  const guesses = (word) => [
    plan('diff', 'Create', 'KubeManifest', { Manifest: secret('theirs', { word }), Adopt: 'true' }),
    plan('diff', 'Create', 'KubeGet', { Name: 'secrets', JsonPath: `{.items[?(@.data.word=="${btoa(word)}")].kind}` }),
    plan('diff', 'Create', 'KubePatch', {
      Name: 'secret/theirs',
      PatchType: 'json',
      Patch: [{ op: 'test', path: '/data/word', value: btoa(word) }],
    }),
  ];
  const [right, wrong, ...others] = await harmless(() =>
    Promise.all([
      Promise.all(guesses(CANARY.theirs)),
      Promise.all(guesses('blackbirds')),
      plan('diff', ...peek),
      plan('diff', 'Create', 'KubeManifest', { Manifest: configMap('new', { a: REFERENCE, b: btoa(REFERENCE) }) }),
      plan('diff', 'Create', 'KubeGet', { Name: 'secret/theirs', JsonPath: '{.metadata.annotations}' }),
      plan('diff', 'Create', 'KubePatch', { Name: 'secret/theirs', PatchType: 'json', Patch: copy }),
      plan('diff', 'Delete', ...resourcesOf('small').Patch, 'Patch'),
      plan(
        'drift',
        'Update',
        'KubeManifest',
        { Manifest: secret('app', {}), Attributes: { A: { JsonPath: '{.data}' } } },
        'App',
      ),
      plan('drift', 'Update', ...resourcesOf('small').Web, 'Web'),
    ]),
  );
  expect(right).toEqual(wrong);
  expect([...right, ...others].filter(({ status }) => status !== 'planned')).toEqual([]);
  const lookedUp = ({ changes }) =>
    changes.flatMap(({ fields }) => fields).find(({ path }) => path === 'data.found').after;
  expect(lookedUp(others[0])).toBe('"{}"');
  // The bare function does look it up.
  expect(lookedUp(await invoke({ Plan: 'diff', Request: requestOf(...peek) }, 'gateway'))).toContain('theirs');
});

test.each([
  [{ path: '/apis/apps/v1/namespaces/proxy/deployments/watch' }, true],
  [{ path: '/openapi/v3/apis/apps/v1?hash=AB12' }, true],
  [{ method: 'PUT', path: '/api/v1/namespaces/a', query: { dryRun: 'All' } }, true],
  [{ method: 'PUT', path: '/api/v1/namespaces/a' }, false],
  [{ method: 'DELETE', path: '/api/v1/namespaces/a', query: { dryRun: 'All' } }, false],
  [{ path: '/api/v1/namespaces/a/pods/b/log' }, false],
  [{ path: '/api/v1/namespaces/a/configmaps/..%2Fsecrets%2Fb' }, false],
  [{ path: '/api/v1/watch/secrets' }, false],
])('whichever code makes the call %j, that it is sent is %s', async (call, isSent) => {
  const answer = await callReadOnly({}, call, async () => 'sent').catch(({ message }) => message);
  expect(answer).toMatch(isSent ? 'sent' : 'a read-only call may not');
});
