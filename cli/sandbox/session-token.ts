// The session token of an assumed role carries the role, so that the token webhook can tell who signed.
const PREFIX = 'sandbox-role/';

export function sessionTokenOf(roleArn: string): string {
  return PREFIX + Buffer.from(roleArn).toString('base64');
}

export function roleOfSessionToken(token = ''): string | undefined {
  return token.startsWith(PREFIX) ? Buffer.from(token.slice(PREFIX.length), 'base64').toString() : undefined;
}
