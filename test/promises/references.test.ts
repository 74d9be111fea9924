import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import {
  hasSecretReference,
  parseReference,
  referencesIn,
  replaceReferences,
} from '../../lambdas/aws/secret-reference.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';

const SEEDED = { seed: 11, numRuns: 3000 };
const ARN = 'arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-a1b2c3';

test('any text gives references that parse, or a failure that shows the right form', () => {
  const pieces = [
    '{{resolve:secretsmanager:',
    '{{resolve:ssm-secure:',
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
        try {
          outcomes.add(parseReference(reference).source.service);
        } catch (error) {
          expect(error).toBeInstanceOf(Failure);
          expect(error.message).toContain('The form is {{resolve:');
          outcomes.add('refused');
        }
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
])('%s is refused', (text, problem) => {
  expect(() => referencesIn(text).map(parseReference)).toThrow(problem);
});

test('megabytes of unclosed references end in one short failure', () => {
  const text = '{{resolve:secretsmanager:'.repeat(100_000) + 'a:'.repeat(1_000_000);
  const references = referencesIn(text);
  expect(references).toHaveLength(100_000);
  expect(() => parseReference(references.at(-1))).toThrow(/^.{1,400}$/);
});
