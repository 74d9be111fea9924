import { expect, test } from '@jest/globals';
import { parseTemplate, withParameters } from '../../../cli/template/read.ts';

const TRANSFORM = 'Transform: AWS::LanguageExtensions\n';
const processed = (text, parameters = {}) =>
  withParameters(parseTemplate(TRANSFORM + text, 't'), {
    stackId: '',
    parameters: new Map(Object.entries(parameters)),
  });
const withValue = (value) => `Resources:\n  A:\n    Type: Custom::X\n    Properties:\n      V: ${value}`;

test('loops nest, follow a parameter or a mapping, and fill resources, properties, conditions and outputs', () => {
  const { body, source } = processed(
    `Parameters:
  Teams: {Type: CommaDelimitedList}
Mappings:
  Apps: {a-1: {names: [web, db]}, b: {names: [web]}}
Conditions:
  Fn::ForEach::Flags: [Team, !Ref Teams, {'Has&{Team}': !Equals [!Ref Team, b]}]
Resources:
  Fn::ForEach::Teams:
    - Team
    - !Ref Teams
    - Team&{Team}:
        Type: Custom::X
        Condition: !Sub Has&{Team}
        Properties:
          Name: !Sub \${Team}.\${AWS::Region}
          Fn::ForEach::Apps: [App, !FindInMap [Apps, !Ref Team, names], {'\${App}': !Sub '\${Team}/\${App}'}]
Outputs:
  Fn::ForEach::Ids:
    - Team
    - [b]
    - Id\${Team}: {Value: {Ref: !Sub 'Team\${Team}'}}
      Arn\${Team}: {Value: !GetAtt [!Sub 'Team\${Team}', Arn]}
      Both\${Team}: {Value: !Sub '\${Team\${Team}.Arn} \${!Team}'}`,
    { Teams: ['a-1', 'b'] },
  );
  expect(body.Conditions).toEqual({ Hasa1: { 'Fn::Equals': ['a-1', 'b'] }, Hasb: { 'Fn::Equals': ['b', 'b'] } });
  expect(Object.keys(body.Resources)).toEqual(['Teama1', 'Teamb']);
  expect(body.Resources.Teama1).toEqual({
    Type: 'Custom::X',
    Condition: 'Hasa1',
    Properties: { Name: { 'Fn::Sub': 'a-1.${AWS::Region}' }, web: 'a-1/web', db: 'a-1/db' },
  });
  expect(body.Outputs).toEqual({
    Idb: { Value: { Ref: 'Teamb' } },
    Arnb: { Value: { 'Fn::GetAtt': ['Teamb', 'Arn'] } },
    Bothb: { Value: { 'Fn::Sub': '${Teamb.Arn} ${!Team}' } },
  });
  expect(source.locate(body.Resources.Teamb.Properties, 'Name')).toBe('t:16');
});

test.each([
  [withValue('{Fn::Length: [a]}'), 't:5: Fn::Length'],
  [withValue('{Fn::ToJsonString: [a]}'), 't:5: Fn::ToJsonString'],
  [withValue('!FindInMap [M, a, b, {DefaultValue: c}]'), 't:5: Fn::FindInMap with a DefaultValue'],
  [withValue('{a: b, Fn::ForEach::L: [X, [a], {}]}'), 't:5: Fn::ForEach::L'],
  ['Resources:\n  Fn::ForEach::L: [X, [a], {}]', 't:2: Fn::ForEach::L'],
])('without the transform, %j is refused', (text, start) => {
  expect(() => parseTemplate(text, 't')).toThrow(`${start} needs "Transform: AWS::LanguageExtensions"`);
});

const digits = (inner) => `{Fn::ForEach::L: [X, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], ${inner}]}`;

test.each([
  ['{Fn::ForEach::L: [X, [a, b], {same: 1}]}', 't:6: Fn::ForEach gives same twice'],
  ['{Fn::ForEach::L: [X, [a]]}', 'takes [identifier, collection, map to repeat]'],
  ['{Fn::ForEach::L: [X, a, {}]}', 'needs a list of text'],
  ['{Fn::ForEach: [X, [a], {}]}', 'needs a name'],
  ['{Fn::ForEach::L: [X, !Ref A, {}]}', 'A is not a parameter'],
  [`{Fn::ForEach::L: [X, [a], {k: {Ref: !Sub 'B\${X}'}}]}`, 'Ba is not a parameter or a resource'],
  [Array(9).fill().reduce(digits, '{}'), 'limit of 1 MB'],
])('a wrong loop is refused (%#)', (value, message) => {
  expect(() => processed(withValue(value))).toThrow(message);
});

test('an identifier in plain text gets a warning', () => {
  const { warnings } = processed(withValue("{Fn::ForEach::L: [X, [a, b], {'${X}': 'cm-${X}'}]}"));
  expect(warnings).toEqual(["t:6: in a value, a loop's identifier needs Fn::Sub or Ref"]);
});
