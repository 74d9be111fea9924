import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import {
  hasRefusedReference,
  hasSecretReference,
  parseReference,
  referencesIn,
  replaceReferences,
  withAcceptedReferences,
} from '../../lambdas/contract/secret-reference.ts';

const SEEDED = { seed: 11, numRuns: 3000 };
const ARN = 'arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-a1b2c3';

test('any text gives references that parse, or a failure that shows the right form', () => {
  const pieces = [
    '{{resolve:secretsmanager:',
    '{{resolve:ssm-secure:',
    '{{cfn-kube:',
    '{{cfn-kube:ssm-secure:',
    '}}',
    '{{',
    '}',
    ':',
    '::',
    'SecretString',
    'arn',
    ARN,
    '\n',
    '$&',
    '__proto__',
  ];
  const texts = fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary', maxLength: 3 })))
    .map((parts) => parts.join(''));
  const outcomes = new Set();
  fc.assert(
    fc.property(texts, (text) => {
      expect(referencesIn(text).length > 0).toBe(hasSecretReference(text));
      expect(replaceReferences(text, (reference) => reference)).toBe(text);
      for (const reference of referencesIn(text)) {
        const { source, problem } = parseReference(reference);
        if (!source) expect(problem).toMatch(/The form is \{\{(resolve|cfn-kube):/);
        outcomes.add(source?.service ?? 'refused');
      }
    }),
    SEEDED,
  );
  expect(outcomes).toEqual(new Set(['secretsmanager', 'ssm-secure', 'refused']));
});

test('every part of a well-formed reference is read back', () => {
  const word = fc.stringMatching(/^[\w.-]{1,8}$/);
  const maybe = fc.option(word, { nil: undefined });
  fc.assert(
    fc.property(fc.oneof(word, fc.constant(ARN)), maybe, maybe, fc.boolean(), (id, jsonKey, version, isStage) => {
      const [versionStage, versionId] = isStage ? [version, undefined] : [undefined, version];
      const [reference] = referencesIn(
        `{"a":{{resolve:secretsmanager:${[id, 'SecretString', jsonKey, versionStage, versionId].join(':')}}}}`,
      );
      expect(parseReference(reference)).toEqual({
        source: { service: 'secretsmanager', id, versionStage, versionId },
        jsonKey,
      });
    }),
    SEEDED,
  );
});

test.each([
  ['{{resolve:secretsmanager:db}', 'is not closed'],
  ['{{resolve:secretsmanager:}}', 'has no valid name'],
  ['{{resolve:secretsmanager:db:password}}', 'must say SecretString'],
  ['{{resolve:secretsmanager:db:SecretString:key:AWSCURRENT:1}}', 'not both'],
  ['{{resolve:ssm-secure:name:1:2}}', 'too many parts'],
  ['{{cfn-kube:ssm-secure:name', 'is not closed'],
  ['{{cfn-kube:secretmanager:db}}', 'names neither secretsmanager nor ssm-secure'],
])('%s is refused', (text, problem) => {
  expect(referencesIn(text).map(parseReference)).toEqual([{ problem: expect.stringContaining(problem) }]);
});

test('megabytes of unclosed references end in one short failure', () => {
  const text = '{{resolve:secretsmanager:'.repeat(100_000) + 'a:'.repeat(1_000_000);
  const references = referencesIn(text);
  expect(references).toHaveLength(100_000);
  expect(parseReference(references.at(-1)).problem).toMatch(/^.{1,400}$/);
});

test.each(['secretsmanager:db:SecretString:key', `secretsmanager:${ARN}`, 'ssm-secure:/app/token:3'])(
  '%s means the same in both syntaxes',
  (rest) => {
    const own = parseReference(referencesIn(`a {{cfn-kube:${rest}}} b`)[0]);
    expect(own).toHaveProperty('source.id');
    expect(own).toEqual(parseReference(`{{resolve:${rest}}}`));
  },
);

test('only the references that CloudFormation refuses are rewritten', () => {
  const text = '{{resolve:ssm-secure:a}} {{resolve:ssm:b}} {{resolve:secretsmanager:c}}';
  const accepted = withAcceptedReferences(text);
  expect(accepted).toBe('{{cfn-kube:ssm-secure:a}} {{resolve:ssm:b}} {{resolve:secretsmanager:c}}');
  expect([text, accepted].map(hasRefusedReference)).toEqual([true, false]);
});

test('a reference in base64 is replaced there, and the bytes around it stay', () => {
  const around = (text) => Buffer.concat([Buffer.of(0xff, 0), Buffer.from(text), Buffer.of(0xc3)]).toString('base64');
  const encoded = around('{{resolve:secretsmanager:db}}');
  expect(referencesIn(encoded)).toEqual(['{{resolve:secretsmanager:db}}']);
  expect(replaceReferences(encoded, () => 'pä$&word')).toBe(around('pä$&word'));
  expect(hasSecretReference(around('{{ .Values.db }}'))).toBe(false);
});
