import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { Credentials } from '../../../../cli/convert/cleaner/credentials.ts';

const masked = (value) => JSON.parse(JSON.stringify(value).replace(/\{\{cfn-kube:[^{}]*\}\}/g, '###'));
const inValues = (values, known = []) => masked(new Credentials('app', known).hideInValues(values, 'web', []));
const named = (kind, name, rest = {}) => ({ apiVersion: 'v1', kind, metadata: { name }, ...rest });
// Put together here, so that no scanner takes this file for a leak.
const token = (prefix, length) => prefix + 'A1B2C3D4'.repeat(5).slice(0, length);
const privateKey = ['-----BEGIN RSA PRIVATE', 'KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----'].join(' ');

describe('a whole value', () => {
  test.each([
    ['DB_PASSWORD', 'hunter2'],
    ['PGPASSWORD', 'x y'],
    ['adminPassword', 123456],
    ['REDIS_PASS', 'abc'],
    ['DBPASS', 'abc'],
    ['REDISPASS', 'abc'],
    ['DB_PASSWORD_SUPERUSER', 'abc'],
    ['SSL_PASSWORD_KEYSTORE', 'abc'],
    ['passwordKeyStore', 'abc'],
    ['PASSWORD_ADMIN_USER', 'abc'],
    ['VAULT_SECRET_ID', 'abc'],
    ['secretId', '11111111-2222-3333-4444-555555555555'],
    ['RABBITMQ_ERLANG_COOKIE', 'abc'],
    ['clientSecret', 'abc'],
    ['SECRET_KEY_BASE', 'abc'],
    ['AWS_ACCESS_KEY_ID', 'abc'],
    ['apikey', 'abc'],
    ['example.com/api-token', 'abc'],
    ['GITHUB_TOKEN', 'abc'],
    ['STRIPE_KEY', 'a1b2c3d4e5f6a7b8c9'],
    ['keystore.jks', 'MIIE'],
    ['X', token('AKIA', 16)],
    ['X', token('ghp_', 36)],
    ['X', 'Zk3Lq9XvB2nRt7YwPa5Hd8Mc'],
    ['X', privateKey],
    ['X', btoa(privateKey)],
    ['settings.json', btoa('{"password": "hunter2"}')],
  ])('is withheld: %s', (name, value) => {
    expect(inValues({ [name]: value, env: [{ name, value }] })).toEqual({
      [name]: '###',
      env: [{ name, value: '###' }],
    });
  });

  test.each([
    ['existingSecret', 'db'],
    ['secretName', 'db'],
    ['secretPasswordKey', 'admin-password'],
    ['PASSWORD_FILE', 'pw.txt'],
    ['GOOGLE_APPLICATION_CREDENTIALS', '/var/secrets/key.json'],
    ['TOKEN_URL', 'https://login.example.com/token'],
    ['tokenTtl', '3600'],
    ['MAX_TOKENS', '4096'],
    ['ALLOW_EMPTY_PASSWORD', 'yes'],
    ['password', ''],
    ['password', '$(DB_PASSWORD)'],
    ['password', '${DB_PASSWORD}'],
    ['topologyKey', 'topology.kubernetes.io/zone'],
    ['checksum/secret', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'],
    ['commit', '34ffea917d2c4e0b8a1f6c5d7e9b3a2f1c0d8e7b'],
    ['policy', 'ELBSecurityPolicy-TLS13-1-2-2021-06'],
    ['tlsSecret', 'web-tls'],
    ['compass', 'north'],
    ['CACHE_BYPASS', 'admin'],
    ['SECRET_ID', 'prod/db'],
    ['SESSION_COOKIE', 'sid'],
    ['TOKEN_FILENAME', 'token.txt'],
    ['CREDENTIALS_USER', 'admin'],
    ['nginx.ingress.kubernetes.io/auth-secret', 'shop/users'],
    ['secret.reloader.stakater.com/reload', 'db'],
    ['password-reset.html', '<p>Choose a new one</p>'],
  ])('stays: %s', (name, value) => {
    expect(inValues({ [name]: value }, [named('Secret', 'web-tls')])).toEqual({ [name]: value });
  });
});

test.each([
  ['redis://:p@ss@cache:6379', 'redis://:###@cache:6379'],
  ['jdbc:mysql://db/shop?user=a&password=b1&ssl=true', 'jdbc:mysql://db/shop?user=a&password=###&ssl=true'],
  ['Server=db;User Id=sa;Password=b1;', 'Server=db;User Id=sa;Password=###;'],
  ['shop:b1@tcp(db:3306)/shop', 'shop:###@tcp(db:3306)/shop'],
  ['run --password b1 -Dapi.token=b2 --verbose', 'run --password ### -Dapi.token=### --verbose'],
  ['{"user": "a", "password": "b \\" 1"}', '{"user": "a", "password": "###"}'],
  ['db:\r\n  password: b 1\r\n  host: db\r\n', 'db:\r\n  password: ###\r\n  host: db\r\n'],
  ['env:\n- name: DB_PASSWORD\n  value: b1\n', 'env:\n- name: DB_PASSWORD\n  value: ###\n'],
  ['port 6379\nrequirepass b1\n', 'port 6379\nrequirepass ###\n'],
  ['<password>b1</password>', '<password>###</password>'],
  ['https://hooks.slack.com/services/T0/B0/b1', 'https://hooks.slack.com/services/###'],
  ['postgres://app:pa/ss@db/app', 'postgres://app:###@db/app'],
  ['mysql -uroot -pb1 shop', 'mysql -uroot -p### shop'],
  [
    '/usr/bin/mysql -e "use a; select 1" \\\n  -p\'b 1;\' shop',
    '/usr/bin/mysql -e "use a; select 1" \\\n  -p\'###\' shop',
  ],
  ['sh -c "mysqladmin ping -pb1" && echo "up"', 'sh -c "mysqladmin ping -p###" && echo "up"'],
  ['redis-cli -h cache -a b1 ping', 'redis-cli -h cache -a ### ping'],
  ['curl -u admin:b1 http://web', 'curl -u admin:### http://web'],
  ['curl "http://web?a&b" --user "admin:b&1"', 'curl "http://web?a&b" --user "admin:###"'],
  ['mongosh -u root -p b1', 'mongosh -u root -p ###'],
  ['mysql -p shop; mysql -P3306 -p"$PASSWORD"; mysql -p$(cat /run/pw); mysql -p${PASSWORD}', undefined],
  ['mysql shop && mkdir -pv /data; mkdir /var/lib/mysql -pv; nc -h mongo -p 27017', undefined],
  ['curl -u "$USER:$PASSWORD" http://web:80; curl -u admin http://web:80', undefined],
  ['http://host:80/a@b http://[::1]:80/a@b http://host:${PORT}/a@b oci://host:5000/web@sha256:ab', undefined],
  ['postgres://shop:$(PASSWORD)@db', undefined],
  ['password: ${PASSWORD}\nsecret:\n  name: db\ntoken_file: /var/run/token\n', undefined],
  ['proxy_pass http://web:8080;', undefined],
])('in the text %j only the credential goes', (text, expected = text) => {
  expect(inValues({ text })).toEqual({ text: expected });
});

test.each([
  [{ command: ['mysqladmin', 'ping', '-pb 1'] }, { command: ['mysqladmin', 'ping', '-p###'] }],
  [{ command: ['redis-cli', '-a', 'b1', 'ping'] }, { command: ['redis-cli', '-a', '###', 'ping'] }],
  [{ command: ['sh', '-c', 'redis-cli -a b1 ping'] }, { command: ['sh', '-c', 'redis-cli -a ### ping'] }],
  [
    { command: ['curl'], args: ['-u', 'admin:b1', 'http://web'] },
    { command: ['curl'], args: ['-u', 'admin:###', 'http://web'] },
  ],
  [{ command: ['redis-cli', '-a', '$(PASSWORD)', 'ping'] }, undefined],
  [{ command: ['mysql', '-p', 'shop'] }, undefined],
  [{ command: ['mkdir', '-pv', '/data'] }, undefined],
])('in the arguments %j only the password goes', (container, expected = container) => {
  const pod = (one) => named('Pod', 'a', { spec: { containers: [one] } });
  expect(masked(new Credentials('app', []).hideInObject(pod(container)))).toEqual(pod(expected));
});

test("a copy of a Secret's value is withheld under any name, but a name that a Secret holds is not", () => {
  const secret = named('Secret', 'db', { data: { a: btoa('open sesame now'), b: btoa('postgres-main') } });
  const values = { a: 'open sesame now', b: 'say open sesame now!', c: 'postgres-main' };
  expect(inValues(values, [secret, named('Service', 'postgres-main')])).toEqual({ ...values, a: '###', b: 'say ###!' });
});

test('the fields with which objects point to Secrets stay', () => {
  const objects = [
    named('Pod', 'a', { spec: { volumes: [{ secret: { secretName: 'db' } }], imagePullSecrets: [{ name: 'hub' }] } }),
    {
      ...named('ExternalSecret', 'b', { spec: { data: [{ secretKey: 'password', remoteRef: { key: 'db' } }] } }),
      apiVersion: 'external-secrets.io/v1',
    },
  ];
  const credentials = new Credentials('app', []);
  expect(objects.map((object) => credentials.hideInObject(object))).toEqual(objects);
});

// Made-up credentials in the formats of real programs: a ConfigMap's key, its text with § for the credential, and that.
const PLANTED = readFileSync(new URL('planted.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

test.each(PLANTED)('no part of the credential in %s is written out', (name, text, credential) => {
  const files = named('ConfigMap', 'files', { data: { [name]: text.replaceAll('§', () => credential) } });
  const written = masked(new Credentials('app', []).hideInObject(files)).data[name] ?? '';
  const parts = Array.from({ length: credential.length - 4 }, (_, at) => credential.slice(at, at + 5));
  expect(parts.filter((part) => written.includes(part) && !text.includes(part))).toEqual([]);
});
