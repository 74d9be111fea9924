import { expect, test } from '@jest/globals';
import { parseKubeconfig } from '../../../lambdas/kube/client/kubeconfig.ts';
import { Redactor } from '../../../lambdas/runtime/redactor.ts';

const server = 'https://abc.gr7.eu-west-1.eks.amazonaws.com';
function parse(user, { cluster = {}, context } = {}) {
  const text = JSON.stringify({
    clusters: [{ name: 'c', cluster: { server, ...cluster } }],
    users: [{ name: 'u', user }],
    contexts: ['main', 'shop'].map((name) => ({ name, context: { cluster: 'c', user: 'u', namespace: name } })),
    'current-context': 'main',
  });
  return parseKubeconfig(text, 's3://b/k', context, new Redactor());
}

test.each([
  ['aws --region us-east-2 eks get-token --cluster-name prod', { name: 'prod', region: 'us-east-2' }],
  [
    '/usr/bin/aws eks get-token --cluster-id=prod --role arn:role',
    { name: 'prod', region: 'eu-west-1', roleArn: 'arn:role' },
  ],
  ['aws-iam-authenticator token -i prod -r arn:role', { name: 'prod', region: 'eu-west-1', roleArn: 'arn:role' }],
  ['heptio-authenticator-aws token -i prod', { name: 'prod', region: 'eu-west-1' }],
])('the stanza `%s` is signed in process', (line, login) => {
  const [command, ...args] = line.split(' ');
  expect(parse({ exec: { command, args } }).eks).toEqual(login);
});

test.each([
  [
    { exec: { command: 'sh', args: ['-c', 'aws eks get-token --cluster-name prod'] } },
    {},
    /exec command \(sh\) that is never run/,
  ],
  [{ 'auth-provider': { name: 'oidc' } }, {}, /auth-provider/],
  [{ tokenFile: '/token' }, {}, /local file in tokenFile/],
  [{ token: 'abcd' }, { cluster: { 'certificate-authority': '/ca' } }, /Use certificate-authority-data/],
  [{ token: 'abcd' }, { context: 'absent' }, /no context "absent"; it has: main, shop/],
])('%j with %j is refused', (user, options, message) => {
  expect(() => parse(user, options)).toThrow(message);
});

test('KubeContext picks the context, and with it the namespace', () => {
  expect(parse({ token: 'abcd' }, { context: 'shop' })).toMatchObject({
    server,
    namespace: 'shop',
    staticToken: 'abcd',
  });
});
