import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { credentialsOf } from '../../../../lambdas/kube/credentials.ts';
import { replaceSpans } from '../../../../lambdas/runtime/credentials/shapes.ts';
import { HARMLESS, NAMED, UNNAMED } from './formats.ts';

const shown = (name, text) => replaceSpans(text, credentialsOf({ name, text, path: [] }), () => '###');

test.each([
  ...NAMED.map((format) => [...format, ['quokka', 'quokka2024', 'Quokka-Rides-7']]),
  ...UNNAMED.map((format) => [...format, ['quokka2024', 'Qu0kka7Rides']]),
])('nothing is left of the credential in %s: %j', (name, text, credentials) => {
  const results = credentials.map((credential) => shown(name, text.replaceAll('§', credential)));
  expect(results.filter((result) => /kka|rides/i.test(result))).toEqual([]);
});

test.each(HARMLESS)('%s comes through: %j', (name, text) => expect(shown(name, text)).toBe(text));

test('a quoted password goes whole, whatever its characters', () => {
  const inside = fc.string({ unit: fc.constantFrom(...' !#$%&()*,-/:;<=>?@[]^`{|}~a1\\"\''), maxLength: 6 });
  const places = ['{"password": §}', 'password = §\nhost = db', 'run --token § now', "define('DB_PASSWORD', §);"];
  fc.assert(
    fc.property(inside, fc.constantFrom(...places), (symbols, place) => {
      const text = place.replace('§', () => JSON.stringify(`quokka${symbols}quokka`));
      expect(shown('file', text)).not.toContain('quokka');
    }),
    { seed: 20, numRuns: 1000 },
  );
});

test.each(['Quokka7rides', 'quokka', 'Qu@kka7rides'])('of a URL with the password %s, the rest is kept', (password) => {
  expect(shown('url', `amqp://guest:${password}@queue and on`)).toBe('amqp://guest:###@queue and on');
});
