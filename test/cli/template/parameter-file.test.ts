import { expect, test } from '@jest/globals';
import { Command } from 'commander';
import { addParameterOptions } from '../../../cli/arguments.ts';
import { readParameterFile } from '../../../cli/template/parameter-file.ts';
import { file } from '../command.ts';

const LIST = [
  { ParameterKey: 'Tag', ParameterValue: '1.10' },
  { ParameterKey: 'Kept', UsePreviousValue: true },
  { ParameterKey: 'Query', ParameterValue: 'a=b', UsePreviousValue: false },
];

test.each([
  [LIST],
  [{ StackName: 'app', Parameters: LIST }],
  [['Tag=1.10', 'Query=a=b']],
  [{ Parameters: { Tag: '1.10', Query: 'a=b' }, Tags: { Team: 'shop' } }],
  ['\uFEFF{\r\n\t"Tag": 1.10,\r\n\t"Query": "a=b"\r\n}'],
  ['- ParameterKey: Tag\n  ParameterValue: 1.10\n- Query=a=b'],
])('%j gives its values as they are written', (content) => {
  expect(readParameterFile(`file://${file('values', content)}`)).toEqual({ Tag: '1.10', Query: 'a=b' });
});

test.each([
  ['[\n{"ParameterKey": "P" "ParameterValue": "hunter2"}]', /values:2: not valid JSON or YAML$/],
  [[{ ParameterKey: 'P', Value: 'hunter2' }], /item 1 is in none of the AWS CLI's forms/],
  ['P=hunter2', /the file is in none/],
  ['', /the file is in none/],
])('%j is refused', (content, message) => {
  expect(() => readParameterFile(file('values', content))).toThrow(message);
});

test('a value on the command line wins over a file, and a later file over an earlier one', () => {
  const [first, second] = [file('first', ['A=1', 'B=1', 'C=1']), file('second', ['B=2'])];
  const flags = ['-p', 'A=0', '--parameters', first, '-p', `file://${second}`];
  const { parameter } = addParameterOptions(new Command(), '').parse(flags, { from: 'user' }).opts();
  expect(parameter).toEqual({ A: '0', B: '2', C: '1' });
});
