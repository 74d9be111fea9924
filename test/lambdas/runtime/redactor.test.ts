import { expect, test } from '@jest/globals';
import { Redactor } from '../../../lambdas/runtime/redactor.ts';

const secret = 'first line of "it" <&>\nsecond line of it';
const redactor = new Redactor();
redactor.add(secret);

test.each([
  ['plain', secret],
  ['quoted', JSON.stringify(secret).slice(1, -1)],
  ['URL-encoded', encodeURIComponent(secret)],
  ['as Go writes a query', new URLSearchParams({ q: secret }).toString().slice(2)],
  ['base64', btoa(secret)],
  ['one of its lines', 'second line of it'],
])('a secret is masked when it comes back %s', (_, form) => {
  expect(redactor.redact(`got ${form}!`)).toBe('got ***!');
});

test.each(['a', 'ab', 'abc'])('a secret is found inside a longer base64 text, after %s', (prefix) => {
  expect(redactor.reveals(btoa(`${prefix}${secret}.`))).toBe(true);
});

test('a URL loses its login and its query', () => {
  expect(redactor.redact('GET https://me:pw@example.com/a?X-Amz-Signature=abc: 403')).toBe(
    'GET https://example.com/a: 403',
  );
});

// The emoji stands where the start of a long secret is cut off.
const long = `"<${'é'.repeat(1021)}😀 and the rest\nits second line`;

test.each([
  ['plain', long],
  ['quoted', JSON.stringify(long).slice(1, -1)],
  ['URL-encoded', encodeURIComponent(long)],
  ['base64', Buffer.from(long).toString('base64')],
  ['one of its lines', 'its second line'],
])('a long secret is masked when it comes back %s', (_, form) => {
  const knowing = new Redactor();
  knowing.add(long);
  expect(knowing.redact(`got ${form}!`)).toBe('got ***!');
});
