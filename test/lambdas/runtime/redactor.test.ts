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

function knowing(...secrets) {
  const result = new Redactor();
  for (const one of secrets) result.add(one);
  return result;
}

const password = "Xk7&p2'Qm9<rT4vLw8";

test.each([
  ['in capitals', password.toUpperCase(), '***'],
  ['in hex', Buffer.from(password).toString('hex'), '***'],
  ['as Go prints bytes', `[${Buffer.from(password).join(' ')}]`, '[***]'],
  ['in SQL', password.replace("'", "''"), '***'],
  ['cut short', `${password.slice(0, 12)}...`, '***...'],
  ['without its start', `...${password.slice(8)}`, '...***'],
  ['from one symbol to the next', 'rT4vLw8', '***'],
  ['as base64 that is cut short', btoa(password).slice(0, 14), '***'],
])('a password is masked when it comes back %s', (_, form, masked) => {
  expect(knowing(password).redact(`got ${form}!`)).toBe(`got ${masked}!`);
});

test.each([
  [
    'postgres://app:open%2Fsesame@db.shop.svc/orders',
    'open/sesame is wrong for db.shop.svc',
    '*** is wrong for db.shop.svc',
  ],
  ['{"user": "shopkeeper", "password": "swordfish"}', 'shopkeeper gave swordfish', 'shopkeeper gave ***'],
  ['production-db-2024', 'Deployment/production/web', 'Deployment/production/web'],
  ['swordfish\n', 'bad swordfish', 'bad ***'],
  ['abc', 'cannot use "abc" or pin=abc for abcd', 'cannot use "***" or pin=*** for abcd'],
  ['true', 'Set Adopt: true, or wait: "true"', 'Set Adopt: true, or wait: "true"'],
  ['Please', 'Please report that "Please" is refused', 'Please report that "***" is refused'],
])('with the secret %j, %j reads %j', (known, message, shown) => {
  expect(knowing(known).redact(message)).toBe(shown);
});

test.each([
  ['amqp://app:swordfish@queue:5672/jobs is down', 'amqp://app:***@queue:5672/jobs is down'],
  ['POST https://hooks.slack.com/services/T01/B02/xYz123: 404', 'POST https://hooks.slack.com/services/***: 404'],
  ['host=db password=swordfish user=app', 'host=db password=*** user=app'],
  ['Cannot read the secret db: the token has expired. Grant secretsmanager:GetSecretValue', undefined],
])('with no secret known, %j reads %j', (message, shown = message) => {
  expect(knowing().redact(message)).toBe(shown);
});

test('a result is masked in every field but its names, and a plan on both sides of a change', () => {
  const result = (secret, before, after) => ({
    objects: [{ object: 'Job/shop/failed', health: 'failed', reason: `got ${secret}` }],
    pending: { objects: ['Job/shop/failed'], failure: `denied: ${secret}` },
    fields: [{ path: `users[name=${after}].name`, before, after }],
  });
  expect(knowing('failed', 'quokka2024').redactAll(result('quokka2024', 'ann', 'quokka2024'))).toEqual(
    result('***', '(secret)', '(secret)'),
  );
});

test('a secret of one very long line is masked, also in another case', () => {
  const [redactor, secret] = [new Redactor(), 'Xq7Lp2Zr'.repeat(3000)];
  redactor.add(secret);
  for (const form of [secret, secret.toUpperCase()]) expect(redactor.redact(`bad ${form} given`)).toBe('bad *** given');
});
