import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Linter } from '../../cli/lint/lint.ts';
import { readInputs } from '../../cli/try/inputs.ts';
import { file, runCli, scratch } from './command.ts';

/** The first of `properties` is on line 7, and `rest` follows them. */
const template = (type, properties, rest = '') => `Resources:
  A:
    Type: Custom::${type}
    Properties:
      ServiceToken: !Ref Token
      ClusterName: !Ref Token
${properties.replace(/^/gm, '      ')}
${rest}
Parameters:
  Token: {Type: String}
  Blank: {Type: String, Default: ''}
Conditions:
  Given: !Not [!Equals [!Ref Blank, '']]
  NotGiven: !Equals [!Ref Blank, '']
`;
const object = (kind = 'ConfigMap', name = 'web') => `{apiVersion: v1, kind: ${kind}, metadata: {name: ${name}}}`;
const manifest = (properties, rest) => template('KubeManifest', properties, rest);
const withObject = (properties, rest) => manifest(`Manifest: ${object()}\n${properties}`, rest);
const release = (properties, rest) => template('HelmRelease', `Chart: oci://host/web\n${properties}`, rest);
const output = (value) => `Outputs:\n  Out: {Value: ${value}}`;
const TEXT = 'apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: web';

async function lint(text) {
  const linter = new Linter();
  await linter.checkFile(file('t.yaml', text));
  return linter.problems.map(
    ({ line, severity, message }) => `${line} ${severity === 'warning' ? 'warning' : 'error'} ${message}`,
  );
}

test.each([
  [withObject('Namespce: a'), '8 error A: Unknown property Namespce: did you mean Namespace?'],
  [withObject('Colour: red'), '8 warning A: Colour is not a property'],
  [withObject('OnDelete: !If [Given, Keep, Retain]'), '8 error A: OnDelete must be one of'],
  [withObject('Url: !Sub s3://${Token}/a'), '3 error A: Set Manifest or Url, not both'],
  [withObject('ServiceTimeout: 4000'), '8 error A: ServiceTimeout must be'],
  [withObject('HttpProxy: !Ref Token'), '8 error A: HttpProxy is not supported'],
  [withObject('WaitFor:\n- For: !Ref Token\n- For: Ready'), '10 error A: WaitFor[1].For must be'],
  [withObject('WaitFor:\n- For: create\n- For: jsonpath={.a[}'), '10 error A: WaitFor[1]: '],
  [withObject('WaitFor: [{For: create, Object: ConfigMap/wbe}]'), '8 error A: WaitFor[0]: ConfigMap/wbe is not among'],
  [withObject('Attributes:\n  Ip: {JsonPath: "{.a"}'), '9 error A: Attributes.Ip: '],
  [manifest(`Manifest: !Sub |\n  ${TEXT}-\${Token}\n  data:\n    a: b: c`), '13 error A: Manifest, document 1, line 6'],
  [
    manifest(`Manifest: |\n  ${TEXT}\n  ---\n  kind: Secret`),
    '13 error A: Manifest, document 2, line 6: apiVersion is',
  ],
  [manifest('Manifest: "# nothing"'), '7 error A: The manifest holds no objects'],
  [manifest('Manifest: [{kind: Pod}]'), '7 error A: Manifest, item 1: apiVersion is missing'],
  [template('KubeGet', 'Name: svc/web\nJsonPath: "{.spec.ports[0}"'), '8 error A: '],
  [template('KubeGet', 'Name: svc/web'), '3 error A: JsonPath is required'],
  [template('KubePatch', 'Name: ds/a\nPatch: "[{op: remove, path: /a}]"'), '8 error A: With PatchType strategic'],
  [template('HelmRelease', 'Chart: grafana'), "3 error A: Chart must be a chart's name together with RepoUrl"],
  [template('HelmRelease', 'Chart: ./web\nRepoUrl: https://a'), '3 error A: Chart must be'],
  [release('ValueYaml: |\n  - a'), '9 error A: ValueYaml, line 1: values must be a map'],
  [release('Values:\n  a..b: 1'), '9 error A: Values has the key "a..b"'],
  [release('Keyring: ~/.gnupg/pubring.gpg'), '8 error A: Keyring must be public keys'],
  [
    release('Keyring: "-----BEGIN PGP PUBLIC KEY BLOCK----- mQEN"'),
    '8 error A: Keyring is not a list of whole public keys',
  ],
  [release('Verify: true'), '8 error A: Unknown property Verify: did you mean Keyring?'],
  [release('Test: always'), '8 error A: Test must be true or false'],
  [withObject('Triggers: ["{{cfn-kube:secretsmanager:db}}"]'), '8 warning A: a reference in Triggers is never read'],
  [release('ChartVersion: 1.0.0'), '8 error A: Unknown property ChartVersion: did you mean Version?'],
  [withObject('', output('!GetAtt A.Name')), '10 error A has no attribute Name: did you mean name?'],
  [withObject('', output('!Sub "${A.Service0}"')), '10 error A has no attribute Service0. It has name,'],
  [release('', output('!GetAtt A.ReleaseName')), '10 error A has no attribute ReleaseName'],
  [
    release('Values:\n  a: "{{resolve:ssm-secure:/db}}"'),
    /^9 error A: CloudFormation refuses .*\{\{cfn-kube:ssm-secure:/,
  ],
  [release("ValueYaml: !Join ['', ['a: \"{{resolve:', 'ssm-secure:/db}}\"']]"), '8 error A: CloudFormation refuses'],
  [template('Theirs', 'A: "{{resolve:ssm-secure:/db}}"'), '7 error A: CloudFormation refuses'],
  [release('Values: {a: "{{resolve:secretmanager:db}}"}'), '8 error A: CloudFormation has no reference'],
  [release('Values: {a: "{{cfn-kube:secretsmanager:db:password}}"}'), '8 error A: The reference'],
  [release(`Values: {a: "${[...Array(61).keys()].map((n) => `{{resolve:ssm:p${n}}}`)}"}`), '1 error there are 61'],
  [
    template('KubeGet', 'Name: secret/db\nJsonPath: .data.a', output('!GetAtt A.Value')),
    '10 warning the output Out holds A.Value, which is NoEcho',
  ],
  [
    manifest(
      `Manifest: ${object('Secret')}\nAttributes: {Key: {JsonPath: .data.a}}`,
      output('!Sub "${A.name}${A.Key}"'),
    ),
    '10 warning the output Out holds A.Key',
  ],
  ['Resources:\n  A:\n    Type: AWSQS::Kubernetes::Helm', /^3 warning A: .*cfn-kube convert/],
  ['Resources:\n  A:\n    Type: Custom::AWSCDK-EKS-HelmChart', /^3 warning A: .*KubectlTakeover/],
  [
    withObject('').replace('!Ref Token', '!Sub arn:aws:lambda:${AWS::Region}:1:function:EKS-QuickStart-KubeManifest-a'),
    /^3 warning A: .*--step retain/,
  ],
  [template('KubeManifests', ''), '3 warning A: Custom::KubeManifests is not a type of cfn-kube: did you mean'],
  ['Resources:\n  A: [', '2 error not valid YAML'],
])('one mistake gives one problem, on its line (%#)', async (text, expected) => {
  expect(await lint(text)).toEqual([
    typeof expected === 'string' ? expect.stringContaining(expected) : expect.stringMatching(expected),
  ]);
});

test.each([
  manifest(`Manifest: !If [Given, ${object()}, !Ref AWS::NoValue]\nUrl: !If [NotGiven, s3://a/b, !Ref AWS::NoValue]`),
  withObject('Url: !Ref Blank\nWait: !Ref Token\nTimeoutMinutes: !Ref Token\nRoleArn: !ImportValue role'),
  manifest('Manifest: !Ref Token\nWaitFor: [{For: create, Object: Job/any}]', output('!GetAtt A.Job3')),
  manifest(`Manifest: !Sub |\n  ${TEXT}\n    labels: \${Token}`, output('!GetAtt A.ConfigMap0')),
  manifest(`Manifest: !Sub |\n  ${TEXT}\n  \${Token}\n  data: {}`),
  manifest(`Manifest: |\n  ${TEXT}\n  data:\n    a: {{resolve:ssm:/a}}`),
  manifest(`Manifest: ${object('Service', '!Ref Token')}\nWaitFor: [{For: create, Object: Service/shop/web}]`),
  withObject('Namespace: !FindInMap [M, !Ref AWS::Region, n]', 'Mappings: {M: {eu-west-1: {n: shop}}}'),
  release('Keyring: !Ref Token\nTest: true\nSkipDeleteHooks: true\nTriggers: {at: !Ref Token}'),
  release('Keyring: "{{cfn-kube:ssm-secure:/keys}}"'),
  release('Values: {a: !Sub "{{cfn-kube:ssm-secure:/${Token}/db}}"}', output('!GetAtt A.Service0')),
  template('KubeGet', `Name: svc/a\nResponseKey: Ip\nJsonPath: '{.a[?(@.b==\\"c\\")].d}'`, output('!GetAtt A.Ip')),
  ...[
    'Chart: stable/grafana',
    'Chart: !Ref Token',
    'Chart: !Sub ${Token}/web.tgz',
    'Chart: "{{resolve:ssm:/chart}}"',
    'Chart: "{{cfn-kube:ssm-secure:/chart}}"',
    'Chart: grafana\nRepoUrl: !Ref Token',
    'Chart: grafana\nChartBucket: a\nChartKey: b',
  ].map((properties) => template('HelmRelease', properties)),
])('what may well be right gives no problem (%#)', async (text) => {
  expect(await lint(text)).toEqual([]);
});

test('a name that SAM may add is unknown only without its transform', async () => {
  const rest = `    DependsOn: FRole\n  F: {Type: AWS::Serverless::Function}\n${output('!Sub "${ServerlessRestApi}"')}`;
  const text = release('RoleArn: !GetAtt FRole.Arn\nValues: {a: !Ref F.Alias}', rest);
  expect(await lint(`Transform: AWS::Serverless-2016-10-31\nGlobals: {Function: {Timeout: 5}}\n${text}`)).toEqual([]);
  expect(await lint(`Transform: AWS::LanguageExtensions\n${text}`)).toContainEqual(
    expect.stringContaining('FRole is not a resource'),
  );
});

test("the project's own templates are clean", async () => {
  const linter = new Linter();
  const names = readdirSync('templates', { recursive: true }).filter((name) =>
    /^(examples\/)?[\w-]+\.yaml$/.test(name),
  );
  for (const name of names) await linter.checkFile(join('templates', name));
  expect(linter.templates.size).toBeGreaterThan(6);
  expect(linter.problems).toEqual([]);
});

test('it goes on after a mistake, into loops and nested templates', async () => {
  file('child.yaml', withObject('Wait: maybe', output('a')));
  const problems = await lint(`Transform: AWS::LanguageExtensions
Parameters:
  Teams: {Type: CommaDelimitedList}
Resources:
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml}}
  Fn::ForEach::Teams:
    - Team
    - !Ref Teams
    - Team\${Team}:
        Type: Custom::KubeManifest
        Properties: {ServiceToken: t, ClusterName: c, Manifest: ${object()}, Adopt: please}
Outputs:
  Out: {Value: !GetAtt Child.Outputs.Ou}`);
  expect(problems).toEqual([
    expect.stringContaining('8 error A: Wait must be'),
    expect.stringContaining('11 error Teamitem: Adopt must be'),
    '13 error Child has no attribute Outputs.Ou: did you mean Outputs.Out?',
  ]);
  expect(await lint(withObject('Namespace: !Ref Nope\nWait: maybe', output('!Ref Never')))).toHaveLength(3);
});

test('try refuses what CloudFormation refuses, before it starts', async () => {
  await expect(readInputs([file('t.yaml', release('Values: {a: "{{resolve:ssm-secure:/db}}"}'))], {})).rejects.toThrow(
    /t\.yaml:8: A: CloudFormation refuses .*cfn-kube:ssm-secure/,
  );
});

test('the command prints file:line, installs nothing, and fails on a warning only with --strict', async () => {
  const warned = file('folder/warned.yaml', withObject('Colour: red'));
  file('folder/manifest.json', { apiVersion: 'v1', kind: 'List' });
  file('folder/values.yaml', 'replicas: 2');
  const env = { CFN_KUBE_CACHE: join(scratch, 'cache'), PATH: '' };
  const runs = [[join(scratch, 'folder')], [warned, '--strict'], [file('wrong.yaml', withObject('Wait: 2')), 'absent']];
  const [lenient, strict, wrong] = await Promise.all(runs.map((args) => runCli(['lint', ...args], env)));
  expect(lenient).toEqual({
    code: 0,
    stdout: `${warned}:8: warning: A: Colour is not a property of Custom::KubeManifest, and is ignored\n`,
    stderr: '0 errors and 1 warning in 1 template\n',
  });
  expect([strict.code, wrong.code]).toEqual([1, 1]);
  expect(wrong.stdout).toMatch(/wrong\.yaml:8: error: A: Wait must be true or false/);
  expect(wrong.stdout).toMatch('absent:1: error: Cannot read absent: no such file');
  expect(readdirSync(scratch)).not.toContain('cache');
});

test('a type that may be guessed is a note, which --strict lets pass', async () => {
  const values = "Values: {replicas: 2, db.pin: '4711', podLabels: {on: true}, name: web, deep: {fmt: '{a}', at: 0.5}}";
  const { code, stdout } = await runCli(['lint', '--strict', file('guess.yaml', release(values))]);
  expect(stdout).toMatch(
    /:8: note: A: .* of replicas \(number\), db.pin \(number\), deep.at \(text\), so .*ToJsonString/,
  );
  expect(code).toBe(0);
});
