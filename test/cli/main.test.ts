import { expect, test } from '@jest/globals';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { file, runCli } from './command.ts';

test('--profile and AWS_DEFAULT_REGION choose the account as for the AWS CLI, and an error stays one line', async () => {
  const signatures = [];
  const server = await listen(
    respondWith(({ headers }) => {
      signatures.push(headers.authorization);
      const error = '<Error><Code>ValidationError</Code><Message>No such stack</Message></Error>';
      return { status: 400, body: `<ErrorResponse>${error}</ErrorResponse>` };
    }),
  );
  const result = await runCli(['drift', '--stack', 'app', '--profile', 'prod'], {
    AWS_ENDPOINT_URL: server.url,
    AWS_DEFAULT_REGION: 'eu-west-3',
    AWS_ACCESS_KEY_ID: 'ambient',
    AWS_SECRET_ACCESS_KEY: 'dummy',
    AWS_SHARED_CREDENTIALS_FILE: file('credentials', '[prod]\naws_access_key_id=chosen\naws_secret_access_key=dummy\n'),
  }).finally(server.close);
  expect(result).toEqual({ code: 2, stdout: '', stderr: 'error: Cannot read the stack app: No such stack\n' });
  expect(signatures).toEqual([expect.stringMatching(/Credential=chosen\/\d+\/eu-west-3\//)]);
});
