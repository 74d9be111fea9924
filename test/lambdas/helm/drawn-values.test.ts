import { expect, test } from '@jest/globals';
import { keepDrawnValues, secretsForData } from '../../../lambdas/helm/post-render/drawn-values.ts';
import { asStored } from '../../../lambdas/kube/patch/read.ts';

const named = (apiVersion, kind, name, more) => ({ apiVersion, kind, metadata: { name, namespace: 'shop' }, ...more });
const secret = (stringData, name = 'db') => named('v1', 'Secret', name, { stringData });
const textsOf = (object) =>
  Object.fromEntries(Object.entries(asStored(object).data).map(([key, value]) => [key, atob(value)]));
const pem = (what, body) => `-----BEGIN ${what}-----\n${body}\n-----END ${what}-----\n`;
const [OLD, FIRST, SECOND] = ['oldPassword1', 'abFirstDraw9z', 'abOtherDraw7z'];

/** `template` is drawn twice. Gives the second rendering, as Helm gets it back. */
function reinstalled(template, live, others = () => []) {
  const rendering = [secret(template(SECOND)), ...others(SECOND)].map((object) => ({ object }));
  keepDrawnValues(rendering, [{ rendered: secret(template(FIRST)), live: asStored(secret(live)) }]);
  return rendering.map(({ object }) => object);
}

test.each([
  ['a password', (x) => ({ password: x }), { password: OLD }, { password: OLD }],
  ['a value that is given', (x) => ({ p: x, user: 'new' }), { p: OLD, user: 'old' }, { p: OLD, user: 'new' }],
  ['a key that is new', (x) => ({ p: x, q: `q${x.slice(3)}` }), { p: OLD }, { p: OLD, q: `q${SECOND.slice(3)}` }],
  ['draws that end alike', (x) => ({ p: `${x.slice(2, -1)}/==` }), { p: 'old+==' }, { p: 'old+==' }],
  [
    'a file of settings',
    (x) => ({ ini: `size = 2\npassword = "${x}"\nname = b\npassword = "2${x}"\n` }),
    { ini: `size = 1\npassword = "${OLD}"\npassword = "two"\n` },
    { ini: `size = 2\npassword = "${OLD}"\nname = b\npassword = "two"\n` },
  ],
  [
    'a URL whose host has changed',
    (x) => ({ url: `pg://app:${x}@new`, p: x }),
    { url: `pg://app:${OLD}@old`, p: OLD },
    { url: `pg://app:${OLD}@new`, p: OLD },
  ],
  [
    'a private key',
    (x) => ({ k: pem('PRIVATE KEY', x) }),
    { k: pem('PRIVATE KEY', 'a\nb') },
    { k: pem('PRIVATE KEY', 'a\nb') },
  ],
  [
    'a certificate and its key',
    (x) => ({ c: pem('CERTIFICATE', x), k: pem('PRIVATE KEY', x) }),
    { c: pem('CERTIFICATE', OLD), k: pem('PRIVATE KEY', OLD) },
    { c: pem('CERTIFICATE', SECOND), k: pem('PRIVATE KEY', SECOND) },
  ],
  ['the hash of a given password', (x) => ({ h: `u:$2a$10$${x}` }), { h: 'u:$2a$10$old' }, { h: `u:$2a$10$${SECOND}` }],
])('%s', (_name, template, live, expected) => {
  expect(textsOf(reinstalled(template, live)[0])).toEqual(expected);
});

test('copies in other objects follow', () => {
  const others = (x) => [secret({ url: `pg://${x}@db` }, 'app'), named('v1', 'ConfigMap', 'c', { data: { x } })];
  const [, app, map] = reinstalled((x) => ({ p: x }), { p: OLD }, others);
  expect([textsOf(app), map.data]).toEqual([{ url: `pg://${OLD}@db` }, { x: OLD }]);
});

const CLAIM = { name: 'data', persistentVolumeClaim: { claimName: 'data' } };
const ENV = { containers: [{ env: [{ valueFrom: { secretKeyRef: { name: 'db' } } }] }] };
const deployment = (spec) => named('apps/v1', 'Deployment', 'x', { spec: { template: { spec } } });

test.each([
  [deployment({ ...ENV, volumes: [CLAIM] }), true],
  [deployment(ENV), false],
  [deployment({ initContainers: [{ envFrom: [{ secretRef: { name: 'db' } }] }], volumes: [CLAIM] }), true],
  [deployment({ volumes: [CLAIM, { projected: { sources: [{ secret: { name: 'db' } }] } }] }), true],
  [deployment({ imagePullSecrets: [{ name: 'db' }], volumes: [CLAIM] }), false],
  [named('v1', 'Pod', 'x', { spec: { volumes: [CLAIM, { secret: { secretName: 'db' } }] } }), true],
  [named('apps/v1', 'StatefulSet', 'x', { spec: { template: { spec: ENV }, volumeClaimTemplates: [{}] } }), true],
  [named('example.com/v1', 'Database', 'x', { spec: { users: [{ passwordSecret: { name: 'db' } }] } }), true],
  [named('example.com/v1', 'Database', 'x', { spec: { name: 'db', imagePullSecrets: [{ name: 'db' }] } }), false],
])('the Secret opens the data of %j: %s', (user, opens) => {
  expect(secretsForData([user, secret({}), secret({}, 'other')])).toEqual(opens ? [secret({})] : []);
});
