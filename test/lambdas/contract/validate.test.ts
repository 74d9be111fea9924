import { expect, test } from '@jest/globals';
import { helmRelease } from '../../../lambdas/contract/helm-release.ts';
import { parseJson, stringifyJson } from '../../../lambdas/contract/json.ts';
import { kubeManifest } from '../../../lambdas/contract/kube-manifest.ts';
import { validate } from '../../../lambdas/contract/validate.ts';

const check = (more) => validate(kubeManifest, { ServiceToken: 'arn', ClusterName: 'prod', Manifest: 'text', ...more });

test('strings become flags and numbers, blanks count as absent, and defaults fill in', () => {
  const { properties, problems } = check({ Wait: 'True', TimeoutMinutes: '1.5', Namespace: '' });
  expect(problems).toEqual([]);
  expect(properties).toMatchObject({
    Wait: true,
    TimeoutMinutes: 1.5,
    Namespace: undefined,
    OnDelete: 'Protect',
    Adopt: false,
  });
});

test.each([
  [{ namespace: 'x' }, 'Unknown property namespace: did you mean Namespace?'],
  [{ Wiat: 'true' }, 'Unknown property Wiat: did you mean Wait?'],
  [{ override_namespace: 'x' }, 'Unknown property override_namespace: did you mean Namespace?'],
  [{ Wait: 'yes' }, 'Wait must be true or false'],
  [{ OnDelete: 'Keep' }, 'OnDelete must be one of Protect, Delete, Retain'],
  [{ WaitFor: [{ For: 'Ready' }] }, expect.stringMatching(/^WaitFor\[0\].For must be as in kubectl wait: condition=/)],
  [{ WaitFor: [{ For: 'create', Objekt: 'y' }] }, 'WaitFor[0] must be {Object, For}, without Objekt'],
  [{ Url: 's3://a/b' }, 'Set Manifest or Url, not both'],
  [{ ClusterName: '' }, 'Set KubeConfigPath or ClusterName to say which cluster to use'],
])('%j is refused', (properties, problem) => {
  expect(check(properties).problems).toEqual([problem]);
});

test.each([
  ['ChartVersion', 'Version'],
  ['ReleaseName', 'Name'],
  ['Repository', 'RepoUrl'],
  ['repository_password', 'RepoCredentials'],
  ['ClusterID', 'ClusterName'],
])('%s on a release means %s', (name, ours) => {
  const given = { ClusterName: 'prod', Chart: 's3://charts/app.tgz', [name]: 'x' };
  const refusal = [`Unknown property ${name}: did you mean ${ours}?`];
  expect(validate(helmRelease, given)).toMatchObject({ problems: refusal, isUsable: true });
});

test('an invalid OnDelete falls back to Protect, which a Delete then uses', () => {
  expect(check({ OnDelete: 'delete it' }).properties.OnDelete).toBe('Protect');
});

test('a 64-bit integer survives reading and writing', () => {
  const text = '{"big":9007199254740993,"text":"9007199254740993"}';
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test('a problem comes with the path of its value, whatever a key contains', () => {
  const { problems, paths } = check({ Attributes: { 'a.b': { JsonPath: [] } } });
  expect(problems).toHaveLength(1);
  expect(paths.get(problems[0])?.slice(0, 2)).toEqual(['Attributes', 'a.b']);
});
