import { randomBytes } from 'node:crypto';
import { type AwsCall, type HttpReply, SECRET_KEY } from '../types.ts';

const ROLE_TOKEN = 'sandbox-role/';

/** Moto's own credentials have a random secret, with which the token webhook could check no signature. */
export function assumeRole({ operation, body }: AwsCall): HttpReply | undefined {
  if (operation !== 'AssumeRole') return undefined;
  const role = new URLSearchParams(body.toString()).get('RoleArn') ?? '';
  const credentials = {
    AccessKeyId: `ASIA${randomBytes(8).toString('hex').toUpperCase()}`,
    SecretAccessKey: SECRET_KEY,
    SessionToken: ROLE_TOKEN + Buffer.from(role).toString('base64'),
    Expiration: new Date(Date.now() + 3_600_000).toISOString(),
  };
  const fields = Object.entries(credentials).map(([name, value]) => `<${name}>${value}</${name}>`);
  return {
    status: 200,
    headers: { 'content-type': 'text/xml' },
    body: `<AssumeRoleResponse><AssumeRoleResult><Credentials>${fields.join('')}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
  };
}

export function roleOfSessionToken(token = ''): string | undefined {
  return token.startsWith(ROLE_TOKEN) ? Buffer.from(token.slice(ROLE_TOKEN.length), 'base64').toString() : undefined;
}
