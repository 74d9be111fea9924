// What published templates hold, and CloudFormation reads.
import { expect, test } from '@jest/globals';
import { Linter } from '../../../cli/lint/lint.ts';
import { parseTemplate } from '../../../cli/template/read.ts';
import { brokenRules } from '../../../cli/template/rules.ts';
import { readInputs } from '../../../cli/try/inputs.ts';
import { file } from '../command.ts';

const withValue = (value) => `Resources:\n  A:\n    Type: Custom::X\n    Properties:\n      V: ${value}\n      W: 1\n`;

async function lint(text) {
  const linter = new Linter();
  await linter.checkFile(file('t.yaml', text));
  return linter.problems.map(({ line, severity, message }) => `${line} ${severity} ${message}`);
}

test.each([
  ["'one\n      two'", 'one two'],
  ['"one\ntwo\n\n  three"', 'one two\nthree'],
  ['[a,\n  {b: c,\nd: "e\nf"}\n]', ['a', { b: 'c', d: 'e f' }]],
  ['[! "Ref": AWS::Region]', [{ Ref: 'AWS::Region' }]],
  ['{Fn::GetAZs: null}', { 'Fn::GetAZs': '' }],
])('%j is read, and what follows keeps its line', (written, V) => {
  const { resources, source } = parseTemplate(withValue(written), 't');
  const { properties } = resources.get('A');
  expect(properties).toEqual({ V, W: 1 });
  expect(source.lineOf(properties, 'W')).toBe(5 + written.split('\n').length);
});

test('a quote that is never closed is reported where it is missing', () => {
  expect(() => parseTemplate(`${withValue("'one")}      X: 'two'\n`, 't')).toThrow(/^t:5: .*Missing closing/);
});

const BUCKET = 'Resources:\n  B: {Type: "AWS::S3::Bucket"}\n';
const OURS = 'Type: Custom::KubeManifest, Properties: {ServiceToken: a, ClusterName: a';
const INCLUDE = 'Fn::Transform: {Name: "AWS::Include", Parameters: {Location: "s3://a/b"}}';

test.each([
  [
    'Transform: Count\nResources:\n  B: {Type: "Boto3::S3.put", Count: 2, Properties: {A: !Ref B1}}',
    '1 warning this Transform',
  ],
  [`Resources:\n  ${INCLUDE}\nOutputs: {A: {Value: !Ref Included}}`, '2 warning this Fn::Transform'],
  [`Mappings:\n  ${INCLUDE}\nResources:\n  A: {${OURS}, Url: !FindInMap [a, b, c]}}`, '2 warning this Fn::Transform'],
  [`Resources:\n  A: {${OURS}, Manifest: {${INCLUDE}}}}`, '2 warning A: Fn::Transform is not run here'],
  [withValue(`!Sub {${INCLUDE}}`), undefined],
  ['Resources:\n  M: {Type: "My::S3::Bucket::MODULE"}\nOutputs: {A: {Value: !Ref MBucket}}', undefined],
  [
    `Transform: AWS::Serverless-2016-10-31
Resources:
  F: {Type: "AWS::Serverless::Function", IgnoreGlobals: "*", Properties: {DeploymentPreference: {Alarms: [!Ref Alarm]}}}
  Alarm: {Type: "AWS::CloudWatch::Alarm", Properties: {Dimensions: [{Value: !Ref F}]}}`,
    undefined,
  ],
])('what a transform decides is no error: %j', async (text, warning) => {
  expect(await lint(text)).toEqual(warning ? [expect.stringContaining(warning)] : []);
});

test('try does not make up what a macro would give one of our resources', async () => {
  const path = file('macro.yaml', `Resources:\n  A: {${OURS}, Manifest: {${INCLUDE}}}}`);
  await expect(readInputs([path], {})).rejects.toThrow('macro.yaml:2: A needs a macro');
});

const withRule = (assertion, condition = '!Equals [a, a]') => `Parameters:
  Env: {Type: String, Default: prod}
  Zones: {Type: CommaDelimitedList, Default: "a,b"}
  Vpc: {Type: String}
Rules:
  Sane:
    RuleCondition: ${condition}
    Assertions:
      - Assert: ${assertion}
        AssertDescription: Think again
${BUCKET}`;

test.each([
  ['!Contains [[dev, prod], !Ref Env]', false],
  ['!Contains [[dev], !Ref Env]', true],
  ['!Not [!Contains [!Ref Zones, b]]', true],
  ['!EachMemberEquals [!Ref Zones, a]', true],
  ['!EachMemberIn [!Ref Zones, [a, b, c]]', false],
  ['!EachMemberIn [!Ref Zones, [a]]', true],
  ['!EachMemberIn [!ValueOfAll ["AWS::EC2::Subnet::Id", VpcId], !RefAll "AWS::EC2::VPC::Id"]', false],
  ['!Not [!Equals [!ValueOf [Vpc, Tags.a], b]]', false],
  ['!Or [!Equals [!Ref Vpc, a], !Equals [!Ref Env, dev]]', false],
  ['!And [!Equals [!Ref Vpc, a], !Equals [!Ref Env, dev]]', true],
])('the assertion %s is broken: %s', (assertion, isBroken) => {
  const known = new Map([
    ['Env', 'prod'],
    ['Zones', ['a', 'b']],
  ]);
  expect(brokenRules(parseTemplate(withRule(assertion), 't'), known).length).toBe(Number(isBroken));
  expect(brokenRules(parseTemplate(withRule(assertion, '!Equals [!Ref Env, dev]'), 't'), known)).toEqual([]);
});

test('try refuses parameters that break a rule, and holds none against what it made up', async () => {
  const path = file('rule.yaml', withRule('!Contains [[prod], !Ref Env]'));
  await expect(readInputs([path], { parameter: { Env: 'dev' } })).rejects.toThrow(
    'rule.yaml:9: the parameters break the rule Sane: Think again',
  );
  const madeUp = withRule('!And [!Contains [[eu-west-1], !Ref "AWS::Region"], !Equals [!Ref Vpc, vpc-1]]');
  expect((await readInputs([file('region.yaml', madeUp)], {})).names).toContain('B');
});

test("a rule's function is refused outside Rules", () => {
  expect(() => parseTemplate(withValue('!Contains [[a], a]'), 't')).toThrow('t:5: Fn::Contains belongs in the Rules');
});

const release = (properties, rest = '') => `Resources:
  A:
    Type: Custom::HelmRelease
    Properties: {ServiceToken: a, ClusterName: a, Chart: "oci://host/web", ${properties}}
${rest}`;
const manifest = (apiVersion, kind) =>
  `Resources:\n  A: {${OURS}, Manifest: {apiVersion: ${apiVersion}, kind: ${kind}, metadata: {name: a}}}}`;

test.each([
  [
    release('Version: 1.10'),
    '4 warning A: Version is 1.10 without quotes, which CloudFormation reads as 1.1. Write "1.10"',
  ],
  [release('Values: {image.tag: 0644}'), '4 warning A: image.tag is 0644 without quotes'],
  [release('Version: !Ref V', 'Parameters: {V: {Type: String, Default: 1.20}}'), '5 warning the Default of V is 1.20'],
  [release('Version: !FindInMap [M, a, b]', 'Mappings: {M: {a: {b: 2.10}}}'), '5 warning b in the mapping M is 2.10'],
  [release('Version: "1.10", Values: {cpu: 0.50, tag: 1.9, appVersion: 2.0}'), undefined],
  [
    manifest('policy/v1beta1', 'PodDisruptionBudget'),
    '2 warning A: Kubernetes 1.25 removed the PodDisruptionBudget of policy/v1beta1. Use policy/v1',
  ],
  [manifest('policy/v1beta1', 'PodSecurityPolicy'), 'Use Pod Security Admission'],
  [
    manifest('extensions/v1beta1', 'Ingress'),
    '1.22 removed the Ingress of extensions/v1beta1. Use networking.k8s.io/v1',
  ],
  [manifest('networking.k8s.io/v1beta1', 'ServiceCIDR'), undefined],
])('lint of %j warns: %s', async (text, warning) => {
  expect(await lint(text)).toEqual(warning ? [expect.stringContaining(warning)] : []);
});
