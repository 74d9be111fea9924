import { randomBytes } from 'node:crypto';
import { sessionTokenOf } from '../session-token.ts';
import { type AwsCall, type HttpReply, SECRET_KEY } from '../types.ts';

/** Moto's own credentials have a random secret, with which the token webhook could check no signature. */
export function assumeRole({ operation, body }: AwsCall): HttpReply | undefined {
  if (operation !== 'AssumeRole') return undefined;
  const role = new URLSearchParams(body.toString()).get('RoleArn') ?? '';
  const credentials = {
    AccessKeyId: `ASIA${randomBytes(8).toString('hex').toUpperCase()}`,
    SecretAccessKey: SECRET_KEY,
    SessionToken: sessionTokenOf(role),
    Expiration: new Date(Date.now() + 3_600_000).toISOString(),
  };
  const fields = Object.entries(credentials).map(([name, value]) => `<${name}>${value}</${name}>`);
  return {
    status: 200,
    headers: { 'content-type': 'text/xml' },
    body: `<AssumeRoleResponse><AssumeRoleResult><Credentials>${fields.join('')}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
  };
}
