import { afterAll, afterEach, expect, test } from '@jest/globals';
import { reasonOf, startFaultProxy, succeeds, unique } from '../support/index.ts';
import { serveChart } from '../support/small-chart.ts';
import { startCanaryWatch } from './canary.ts';

const TEMPLATE = `apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  {{- if eq .Values.greeting "label" }}
  labels: {bad: {{ printf "%s!" .Values.password | quote }}}
  {{- end }}
{{- if eq .Values.greeting "fail" }}{{ fail (printf "cannot use %s" .Values.password) }}{{ end }}
{{- if eq .Values.greeting "typo" }}
typo: true
{{- end }}
{{- if eq .Values.greeting "alias" }}
type: *{{ .Values.password }}
{{- end }}
{{- if eq .Values.greeting "unquoted" }}
stringData: {other: {{ .Values.password }} }
{{- end }}
data: {password: {{ .Values.password | b64enc | quote }}}
{{- if eq .Values.greeting "account" }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }}, annotations: {password: {{ .Values.password | quote }}}}
{{- end }}
`;

const { harness, Namespace, common, canary, secretReference, parameterReference, commandLines, leaks } =
  await startCanaryWatch();
const charts = await serveChart(harness, TEMPLATE);
const repository = await startFaultProxy(charts.url);
afterAll(() => repository.close().then(charts.close));
afterEach(async () => {
  repository.hook = undefined;
  expect(await leaks()).toEqual([]);
});

const chart = { ...common, Chart: 'small', RepoUrl: repository.url };
const newRelease = () => harness.resource('Custom::HelmRelease');
const passwordOf = async ({ physicalId }) =>
  atob((await harness.get(`/api/v1/namespaces/${Namespace}/secrets/${physicalId}`)).data.password);

async function failing(properties) {
  const release = newRelease();
  const reason = await reasonOf(release.create({ ...chart, ...properties }));
  await succeeds(release.delete());
  return reason;
}

test('a PEM goes through a reference right into the release, and a forced failure shows it nowhere', async () => {
  const pem = `-----BEGIN PRIVATE KEY-----\n${canary()}+/=\n${canary()}\n-----END PRIVATE KEY-----\n`;
  const [password, release] = [await secretReference(pem), newRelease()];
  await succeeds(release.create({ ...chart, Values: { password } }));
  expect(await passwordOf(release)).toBe(pem);
  expect(commandLines()).toContain(release.physicalId);
  expect(await reasonOf(release.update({ ...chart, Values: { password, greeting: 'label' } }))).toContain(
    'metadata.labels',
  );
  await succeeds(release.rollback());
  expect(await passwordOf(release)).toBe(pem);
  await succeeds(release.delete());
});

const WAYS = {
  Values: async (password, greeting) => ({ Values: { password, greeting } }),
  ValueYaml: async (password, greeting) => ({ ValueYaml: `password: ${password}\ngreeting: ${greeting}` }),
  'a reference in ValueYaml': async (password, greeting) => ({
    ValueYaml: `password: "${await parameterReference(password)}"\ngreeting: ${greeting}`,
  }),
  async CustomValueYaml(password, greeting) {
    const CustomValueYaml = `s3://${unique('values')}/values.yaml`;
    await harness.sandbox.putObject(CustomValueYaml, `password: ${password}\ngreeting: ${greeting}`);
    return { CustomValueYaml };
  },
};

test.each(Object.keys(WAYS))('a password in %s is not shown when Helm or the cluster repeats it', async (way) => {
  for (const [fault, cause] of [
    ['fail', 'cannot use'],
    ['label', 'metadata.labels'],
    ['alias', 'YAML'],
  ]) {
    expect(await failing(await WAYS[way](canary(), fault))).toContain(cause);
  }
});

test('a referenced password that YAML takes for an alias is not quoted', async () => {
  const Values = { password: await secretReference(`*${canary()}!${canary()}`), greeting: 'unquoted' };
  expect(await failing({ Values })).toContain('YAML');
  Values.password = await secretReference(`*${canary()}`);
  expect(await failing({ Values })).toContain('unknown anchor ***');
});

test('broken values are not quoted', async () => {
  expect(await failing({ ValueYaml: `password: "${canary()}` })).toContain('line');
  expect(await failing({ ValueYaml: canary() })).toContain('ValueYaml');
});

test.each([
  ['in a Secret', async () => ({ password: canary() })],
  [
    'from a reference, in a plain object',
    async () => ({ password: await secretReference(canary()), greeting: 'account' }),
  ],
])("a diff masks a release's old and new password %s", async (_where, newValues) => {
  const release = newRelease();
  await succeeds(release.create({ ...chart, Values: await newValues() }));
  const Request = {
    ...release.lastEvent,
    RequestType: 'Update',
    PhysicalResourceId: release.physicalId,
    OldResourceProperties: release.properties,
    ResourceProperties: { ...release.properties, Values: await newValues() },
  };
  expect((await harness.lambda.invoke('gateway', { Plan: 'diff', Request })).payload).toContain('(secret)');
});

test('repository credentials reach the repository, and not the next request in the warm function', async () => {
  const [Password, Values] = [canary(), { password: 'plain' }];
  const login = `Basic ${btoa(`me:${Password}`)}`;
  repository.hook = ({ headers }) =>
    headers.authorization === login ? undefined : { status: 401, body: `${headers.authorization} is refused` };
  await succeeds(
    newRelease().create({
      ...chart,
      Values,
      RepoCredentials: { Username: 'me', Password: await secretReference(Password) },
    }),
  );
  expect(await failing({ Values })).toContain('401');
  expect(harness.lambda.invocations.findLast(({ functionName }) => functionName === 'helm').cold).toBe(false);
  expect(await failing({ Values, RepoCredentials: { Username: 'me', Password: canary() } })).toContain('401');
  expect(await failing({ Values, RepoUrl: repository.url.replace('//', `//me:${canary()}@`) })).toContain('401');
});

test('signed chart and values URLs are neither stored nor shown', async () => {
  const signed = (file) => `${repository.url}/${file}?X-Amz-Signature=${canary()}`;
  const archive = { ...common, Chart: signed('small-1.0.0.tgz'), Values: { password: 'plain' } };
  await succeeds(newRelease().create(archive));
  repository.hook = ({ path }) => (path.startsWith('/gone') ? { status: 404 } : undefined);
  expect(await failing({ ...archive, RepoUrl: '', Chart: signed('gone.tgz') })).toContain('404');
  expect(await failing({ CustomValueYaml: signed('gone.yaml') })).toContain('404');
});

test("the kubeconfig's token is on no command line, and in no file even when the function is killed", async () => {
  const token = canary();
  let kills = 0;
  const api = await harness.proxyApi(({ headers }) => {
    if (headers.authorization !== `Bearer ${token}`) return { status: 401 };
    headers.authorization = `Bearer ${harness.sandbox.description.adminToken}`;
    if (/^helm/i.test(headers['user-agent']) && kills === 0) kills += harness.lambda.kill('helm');
  });
  const access = await harness.storeKubeconfig(harness.sandbox.kubeconfig({ server: api.url, token }));
  await succeeds(newRelease().create({ ...chart, ...access, Values: { password: canary() } }));
  expect(kills).toBe(1);
});
