// What the command decides by itself, against a stack and a provider that the test describes.
import { expect, test } from '@jest/globals';
import picocolors from 'picocolors';
import { diffApp } from '../../../cli/diff/app.ts';
import { diffStack } from '../../../cli/diff/compare.ts';
import { failureIn } from '../../../cli/diff/conclusion.ts';
import { renderText } from '../../../cli/diff/render.ts';
import { connect } from '../../../cli/stack/account.ts';
import { emptyStack } from '../../../cli/stack/empty-stack.ts';
import { NotOurGateway } from '../../../cli/stack/failures.ts';
import { markLostCharacters } from '../../../cli/stack/lost-characters.ts';
import { parseTemplate } from '../../../cli/template/read.ts';
import { readYaml } from '../../../lambdas/kube/parsing/yaml/read.ts';
import { configMap } from '../command.ts';

const arn = (name) => `arn:aws:lambda:us-east-1:123456789012:function:${name}`;
const templateOf = (Resources, rest) => parseTemplate(JSON.stringify({ Resources, ...rest }), 'app.json');

/** `stacks` has the deployed resources by stack name. Our gateway answers with `plan`. */
function cloudWith(stacks, plan = {}) {
  const { values, deployer } = connect(new Map());
  return {
    values,
    deployer,
    stack: async (name) => ({
      ...emptyStack(`arn:aws:cloudformation:us-east-1:123456789012:stack/${name}/1`, 'UPDATE_COMPLETE'),
      template: templateOf(stacks[name]),
      physicalIds: new Map(Object.keys(stacks[name]).map((id) => [id, id])),
    }),
    async plan(token) {
      if (token !== arn('Gateway')) throw new NotOurGateway(`${token} gave no answer`);
      return { changes: [], attributes: {}, ...plan };
    },
  };
}

const diff = (old, next, plan) => diffStack(cloudWith({ app: old }, plan), templateOf(next), { stack: 'app' });
const resource = (Type, token, rest) => (properties) => ({
  Type,
  Properties: { ServiceToken: token, ...rest, ...properties },
});
const ours = (type, properties) =>
  resource(`Custom::${type}`, arn('Gateway'), { ClusterName: 'prod', Adopt: true })(properties);
const cdk = (type, properties) => resource(`Custom::AWSCDK-EKS-${type}`, arn('Kubectl'))(properties);
const awsqs = (type, Properties) => ({ Type: `AWSQS::Kubernetes::${type}`, Properties });
const [web, other] = [{ Manifest: JSON.stringify([configMap('web')]) }, { Manifest: configMap('other') }];
const QUEUE = { Type: 'AWS::SQS::Queue' };
const FUNCTION = { Type: 'AWS::Lambda::Function' };
const NEW_TOKEN = { ServiceToken: { 'Fn::GetAtt': 'NewGateway.Arn' } };
const adoption = {
  holds: ['ConfigMap/a/web'],
  changes: [{ object: 'ConfigMap/a/web', action: 'change', adopted: true, fields: [] }],
};

test.each([
  ["the CDK's manifest", cdk('KubernetesResource', web), ours('KubeManifest', web), 'ConfigMap/web, which New'],
  [
    'one whose new provider is not deployed yet',
    cdk('KubernetesResource', web),
    ours('KubeManifest', { ...web, ...NEW_TOKEN }),
    'ConfigMap/web, which New',
  ],
  [
    'aws-auth',
    cdk('KubernetesResource', { Manifest: JSON.stringify(configMap('aws-auth')) }),
    ours('KubeManifest', { Users: [{ Arns: ['NotFound'] }] }),
    'ConfigMap/aws-auth, which New',
  ],
  [
    "the CDK's chart",
    cdk('HelmChart', { Release: 'web', Namespace: 'a' }),
    ours('HelmRelease', { Name: 'web', Namespace: 'a' }),
    'the release a/web, which New',
  ],
  [
    "the CDK's patch",
    cdk('KubernetesPatch', { ResourceName: 'Deployment/dns' }),
    ours('KubePatch', { Name: 'deployment/dns' }),
    'the patch of deployment/dns, which New',
  ],
  ['an AWSQS release with no name', awsqs('Helm', {}), ours('HelmRelease', { Name: 'x' }), 'its release, which may'],
  [
    'an AWSQS URL',
    awsqs('Resource', { Url: 's3://a/b' }),
    ours('KubeManifest', web),
    'its objects, which may',
    adoption,
  ],
  ['a chart that becomes a manifest', awsqs('Helm', { Name: 'x' }), ours('KubeManifest', web), 'its objects', adoption],
  ['a manifest that becomes a chart', awsqs('Resource', web), ours('HelmRelease', {}), 'ConfigMap/web', adoption],
  ...['EKS-QuickStart-KubeManifest', 'eks-Functions-1A2B'].map((name) => [
    `the Lambda ${name}`,
    resource('Custom::KubeManifest', arn(name))(web),
    ours('KubeManifest', web),
    'ConfigMap/web, which New',
  ]),
])('%s must leave under a Retain that is deployed', async (_, Old, New, lost, plan = undefined) => {
  const next = { New, NewGateway: FUNCTION };
  const skipped = await diff({ Old }, next, plan);
  expect(failureIn(skipped)).toContain(`This deployment is unsafe at Old: its old provider will delete ${lost}`);
  expect(renderText(skipped, picocolors.createColors(false))).not.toContain('could not be compared');
  expect(failureIn(await diff({ Old: { ...Old, DeletionPolicy: 'Retain' } }, next, plan))).toBeUndefined();
});

test('so must one whose objects were adopted in an earlier deployment, or by a later stack', async () => {
  const [Old, New] = [cdk('KubernetesResource', web), ours('KubeManifest', web)];
  expect(failureIn(await diff({ Old, New }, { New }))).toContain('unsafe at Old');

  const cloud = cloudWith({ A: { Old, QUEUE }, B: { QUEUE } });
  const stacks = Object.entries({ A: { QUEUE }, B: { New } }).map(([name, resources]) => ({
    id: name,
    name,
    needs: [],
    template: templateOf(resources),
  }));
  expect(failureIn(await diffApp({ stacks, selected: stacks, cloudOf: async () => cloud }, {}))).toContain('at A/Old');
});

test("an object that moves out of a CDK manifest is pruned, whatever the manifest's policy", async () => {
  const holding = (...names) => ({
    ...cdk('KubernetesResource', { Manifest: JSON.stringify(names.map((name) => configMap(name))), PruneLabel: 'p' }),
    DeletionPolicy: 'Retain',
  });
  const comparison = await diff({ Old: holding('web', 'db') }, { Old: holding('db'), New: ours('KubeManifest', web) });
  expect(failureIn(comparison)).toMatch(/delete ConfigMap\/web, which New adopts\. Retain does not stop an Update/);
});

test.each([
  ['another object', { Old: cdk('KubernetesResource', web) }, ours('KubeManifest', other)],
  ['another cluster', { Old: awsqs('Resource', { ...web, ClusterName: 'test' }) }, ours('KubeManifest', web)],
  ['another release', { Old: cdk('HelmChart', { Release: 'a' }) }, ours('HelmRelease', { Name: 'b' }), adoption],
  [
    'what a retained resource held',
    { Old: cdk('HelmChart', { Release: 'a' }), Kept: { ...cdk('KubernetesResource', web), DeletionPolicy: 'Retain' } },
    ours('KubeManifest', web),
    adoption,
  ],
])(
  'an old resource may be deleted while we adopt %s, and the diff says what goes',
  async (_, old, New, plan = undefined) => {
    const comparison = await diff(old, { New }, plan);
    expect(failureIn(comparison)).toBeUndefined();
    expect(renderText(comparison, picocolors.createColors(false))).toMatch(
      /DELETE ConfigMap\/web|deletes the release a/,
    );
  },
);

const deployedToken = { ServiceToken: { 'Fn::GetAtt': 'Gateway.Arn' } };

test.each([
  ['another function', ours('KubeManifest', web), { ServiceToken: arn('Other') }, {}],
  ['a provider that is new or renamed', ours('KubeManifest', web), NEW_TOKEN, { NewGateway: FUNCTION }],
  [
    'a function that is replaced',
    ours('KubeManifest', { ...web, ...deployedToken }),
    {},
    { Gateway: { ...FUNCTION, Properties: { FunctionName: 'named' } } },
  ],
  ["another provider's resource", cdk('KubernetesResource', web), { ServiceToken: arn('Gateway') }, {}],
])('CloudFormation refuses a ServiceToken that changes: %s', async (_, A, change, rest) => {
  const next = { A: { ...A, Properties: { ...A.Properties, ...change } }, Gateway: FUNCTION, ...rest };
  expect(failureIn(await diff({ A, Gateway: FUNCTION }, next))).toContain(
    'will fail at A: CloudFormation does not allow a ServiceToken to change',
  );
});

test("a gateway's new code is no new ServiceToken", async () => {
  const A = ours('KubeManifest', { ...web, ...deployedToken });
  const { resources } = await diff(
    { A, Gateway: FUNCTION },
    { A, Gateway: { ...FUNCTION, Properties: { Code: 'b' } } },
  );
  expect(resources.map(({ resource }) => resource)).toEqual(['Gateway']);
});

test("a rule is held against the stack's own region", async () => {
  const Rules = { Home: { Assertions: [{ Assert: { 'Fn::Equals': [{ Ref: 'AWS::Region' }, 'eu-west-1'] } }] } };
  await expect(
    diffStack(cloudWith({ app: { QUEUE } }), templateOf({ QUEUE }, { Rules }), { stack: 'app' }),
  ).rejects.toThrow('the parameters break the rule Home');
});

test.each([
  ['a: ? ok', { a: '\uFFFD ok' }],
  ['a: ?', { a: '\uFFFD' }],
  ['a:\n- ? ok', { a: ['\uFFFD ok'] }],
  ['a: [? b, ? c]', { a: ['\uFFFD b', '\uFFFD c'] }],
  ['? b: c', { '\uFFFD b': 'c' }],
  ['? b\n: c', { b: 'c' }],
  ['a: 0 0 ? * * https://b?c', { a: '0 0 ? * * https://b?c' }],
])('%j from GetTemplate is read as it was written', (text, value) => {
  expect(readYaml(markLostCharacters(text), 'text')[0].value).toEqual(value);
});
