import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { Evaluator } from '../../../cli/template/evaluate.ts';
import { resolveParameters, valuesOf } from '../../../cli/template/parameters.ts';
import { parseTemplate, readTemplate } from '../../../cli/template/read.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';

const folder = mkdtempSync(join(tmpdir(), 'templates-'));
afterAll(() => rmSync(folder, { recursive: true }));

const withValue = (value, rest = '') => `Resources:
  A: {Type: Custom::X}
  B:
    Type: Custom::X
    Properties:
      V: ${value}
Parameters:
  Env: {Type: String, Default: prod}
  Zones: {Type: CommaDelimitedList, Default: "a, b"}
Mappings:
  Sizes: {prod: {count: 3}}
Conditions:
  IsProd: !Equals [!Ref Env, prod]
  IsTest: !And [!Not [!Condition IsProd], !Or [!Condition IsProd, !Equals [1, "1"]]]
${rest}
Transform: AWS::LanguageExtensions`;

async function evaluate(text, given = {}) {
  const template = parseTemplate(text, 't.yaml');
  const sources = { given: new Map(Object.entries(given)), readSsm: async () => undefined };
  const evaluator = new Evaluator(template, {
    stackId: 'arn:aws-cn:cloudformation:cn-north-1:111122223333:stack/shop/id',
    parameters: valuesOf(await resolveParameters(template, sources)),
    resource: (name, attribute) => `<${name}${attribute ? ` ${attribute}` : ''}>`,
    importValue: (name) => `import ${name}`,
  });
  return [...evaluator.graph().keys()].map((id) => evaluator.properties(template.resources.get(id))).at(-1)?.V;
}

test.each([
  [
    '[yes, Off, y, 0644, 0x1F, 1_000, 1.10, 2.0, 089, 2020-01-01, "007"]',
    'true false y 420 31 1000 1.1 2.0 089 2020-01-01 007'.split(' '),
  ],
  ['9007199254740993', '9007199254740993'],
  ['!!str 0644', '0644'],
  ['{on: 1, 80: x}', { on: '1', 80: 'x' }],
  ['!Ref Zones', ['a', 'b']],
  ['!GetAtt A.Outputs.Name', '<A Outputs.Name>'],
  ['!GetAtt [A, !Ref Env]', '<A prod>'],
  [
    '!Sub "${Env}-${A}-${A.Arn}-${!Literal}-$${Env}-${AWS::URLSuffix}"',
    'prod-<A>-<A Arn>-${Literal}-$prod-amazonaws.com.cn',
  ],
  ['!Sub ["${x}/${Env}", {x: !Ref AWS::StackName, Env: "${x}"}]', 'shop/${x}'],
  ['!Join ["-", [a, !Ref AWS::NoValue, !Select [1, !Split [",", "b,c"]]]]', 'a-c'],
  ['{a: !If [IsProd, !Ref AWS::NoValue, 1], b: !If [IsTest, 1, 2]}', { b: '2' }],
  ['!FindInMap [Sizes, !Ref Env, count]', '3'],
  ['!FindInMap [Sizes, constructor, name, {DefaultValue: 1}]', '1'],
  ['{Fn::Base64: !Ref Env}', 'cHJvZA=='],
  ['!Cidr [192.168.0.0/24, 2, 5]', ['192.168.0.0/27', '192.168.0.32/27']],
  ['!Select [0, !GetAZs ""]', 'cn-north-1a'],
  ['!ImportValue vpc', 'import vpc'],
  ['{Fn::ToJsonString: {n: 1, size: {Fn::Length: !Ref Zones}}}', '{"n":1,"size":2}'],
  ['{Ref: a, Condition: b}', { Ref: 'a', Condition: 'b' }],
])('%s reaches a custom resource as %j', async (value, expected) => {
  expect(await evaluate(withValue(value))).toEqual(expected);
});

test.each([
  ['!Ref Envv', 't.yaml:6: Envv is not a parameter or a resource: did you mean Env?'],
  ['!Sub "echo ${HOME}"', 't.yaml:6: HOME is not a parameter or a resource. In Fn::Sub, write ${!HOME}'],
  ['!GetAtt Env.x', 't.yaml:6: Env is not a resource'],
  ['!Ref B', 't.yaml:3: circular dependency: B -> B'],
  ['!If [Nope, 1, 2]', 't.yaml:6: Nope is not a condition'],
  ['!Join [a]', 't.yaml:6: Fn::Join takes [delimiter, list]'],
  ['{Fn::Joinn: []}', 'did you mean Fn::Join?'],
  ['!Reff Env', 't.yaml:6: CloudFormation has no tag !Reff'],
  ['!Select [2, [a]]', 't.yaml:6: Fn::Select cannot take item 2 from a list of 1'],
  ['!Sub "${Zones}"', 't.yaml:6: Fn::Sub needs text, and got a list'],
  ['!FindInMap [Sizes, dev, count]', 'finds nothing at Sizes.dev.count'],
  ['', 't.yaml:6: CloudFormation does not allow null'],
  ['[&a 1, *a]', 't.yaml:6: CloudFormation does not allow YAML aliases'],
  ['{{resolve:ssm:x}}', 't.yaml:6: a key must be text. Quote'],
  ['a: b: c', 't.yaml:6: not valid YAML'],
])('%s is refused with its line', async (value, message) => {
  await expect(evaluate(withValue(value))).rejects.toThrow(message);
});

test.each([
  ['', 't.yaml is empty'],
  ['```yaml\nResources: {}\n```', 'a Markdown code fence is not YAML'],
  ['apiVersion: v1\nkind: Pod', 'cfn-kube convert'],
  ['Resource: {}', 't.yaml:1: a template has no key Resource: did you mean Resources?'],
  ['{\n"Resources": {\n"A": {"Type": "Custom::X",}\n}}', 't.yaml:3: not valid JSON'],
  ['{\n"Resources": {\n"A": {"Type": Custom}\n}}', 't.yaml:3: not valid JSON'],
  ['Resources:\n  A: {Type: Custom::X, DependsOn: B}\n  B: {Type: Custom::X, DependsOn: [A]}', 'A -> B -> A'],
  [withValue(1, '  P: !Not [!Condition Q]\n  Q: !Not [!Condition P]'), 'circular dependency: P -> Q -> P'],
  [
    withValue('!Ref A').replace('Custom::X}', 'Custom::X, Condition: IsTest}'),
    'A is needed here, but its condition is false',
  ],
])('the template %j is refused', async (text, message) => {
  await expect(evaluate(text)).rejects.toThrow(message);
});

test.each([
  ['{Type: String}', undefined, 'no value for P. Give one with -p P=VALUE'],
  ['{Type: Number, MaxValue: 3}', '4', 'must be at most 3'],
  ['{Type: List<Number>}', '1,x', 'must be a number'],
  ['{Type: String, AllowedValues: [1, b]}', 'c', 'must be one of 1, b'],
  ['{Type: String, AllowedPattern: "a|b"}', 'ab', 'must match a|b'],
  ['{Type: String, AllowedPattern: "(a+)+"}', `${'a'.repeat(60)}b`, 'must match'],
  ['{Type: "AWS::SSM::Parameter::Value<String>"}', '/x', 'names /x, which is not in SSM'],
])('the parameter %s refuses %s', async (definition, value, message) => {
  const text = withValue(1).replace('Parameters:', `Parameters:\n  P: ${definition}`);
  await expect(evaluate(text, value ? { P: value } : {})).rejects.toThrow(message);
});

test('a file reads the same with a BOM, CRLF, UTF-16, or as JSON with tabs', async () => {
  const text = withValue('|\n        é\n        two');
  const { body } = parseTemplate(text, 'clean');
  const marked = `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const utf16 = () => Buffer.from(marked, 'utf16le');
  for (const bytes of [marked, utf16(), utf16().swap16(), `\uFEFF${JSON.stringify(body, null, '\t')}`]) {
    writeFileSync(join(folder, 't'), bytes);
    expect((await readTemplate(join(folder, 't'))).body).toEqual(body);
  }
});

test('a key that is written twice gives a warning, and a key named __proto__ is kept', async () => {
  expect(parseTemplate(withValue('{a: 1, a: 2}'), 't').warnings).toEqual([
    expect.stringContaining('t:6: a is written twice'),
  ]);
  expect(JSON.stringify(await evaluate(withValue('{__proto__: {a: 1}}')))).toBe('{"__proto__":{"a":"1"}}');
});

test('input that would exhaust the stack or the memory is refused', async () => {
  const doubled = (depth) => (depth ? `!Sub ["\${x}\${x}", {x: ${doubled(depth - 1)}}]` : 'x');
  const chain = Array.from({ length: 3000 }, (_, n) => `  C${n}: !Not [!Condition ${n ? `C${n - 1}` : 'IsProd'}]`);
  await expect(evaluate(withValue(doubled(40)))).rejects.toThrow('more than 1 MB');
  await expect(evaluate(withValue(`[${Array(70).fill(doubled(19))}]`))).rejects.toThrow('past 32 MB');
  await expect(evaluate(withValue('['.repeat(20_000) + ']'.repeat(20_000)))).rejects.toThrow('nested deeper');
  await expect(evaluate(withValue('!If [C2999, 1, 2]', chain.join('\n')))).rejects.toThrow('conditions deep');
  writeFileSync(join(folder, 'large'), '#'.repeat(3_000_000));
  await expect(readTemplate(join(folder, 'large'))).rejects.toThrow('limit of 1 MB');
});

test('mangled templates give a one-line message that names the file, and never a crash', async () => {
  const base = withValue('!Join ["", [!Sub ["${a}", {a: !GetAtt A.x}], !If [IsTest, !Select [0, !Ref Zones], b]]]');
  const pieces = fc.constantFrom(
    ...'[ ] { } : , - ? ! & * " | # ~ !Ref !Sub !If !Cidr !!set Fn::Split __proto__ ${ 1e999'.split(' '),
    '\n',
    ' ',
    '',
  );
  const edits = fc.array(fc.tuple(fc.nat(base.length), fc.nat(8), pieces), { minLength: 1, maxLength: 3 });
  const mangled = edits.map((list) =>
    list.reduce((text, [at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut), base),
  );
  const names =
    'Ref Fn::GetAtt Fn::Sub Fn::Join Fn::Select Fn::Split Fn::If Fn::FindInMap Fn::Cidr Fn::Base64 Fn::Length Fn::Not';
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(
        'A',
        'A.x',
        'Env',
        'Zones',
        'IsProd',
        'Sizes',
        'AWS::NoValue',
        '${Env}',
        '10.0.0.0/8',
        '',
        0,
        2,
        true,
      ),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.tuple(fc.constantFrom(...names.split(' ')), tie('value')).map(([name, argument]) => ({ [name]: argument })),
    ),
  }));
  const calls = value.map((item) => withValue(JSON.stringify(item)));
  const holds = (text) =>
    evaluate(text).then(
      () => {},
      (error) => {
        expect(error).toBeInstanceOf(Failure);
        expect(error.message).toMatch(/^t\.yaml/);
      },
    );
  await fc.assert(fc.asyncProperty(fc.oneof(mangled, calls), holds), {
    seed: 7,
    numRuns: Number(process.env.FUZZ_RUNS ?? 600),
  });
});
