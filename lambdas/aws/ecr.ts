import { Failure, messageOf } from '../runtime/errors.ts';
import type { Scope } from '../runtime/resource.ts';
import { callAws } from './sdk.ts';

export interface RegistryLogin {
  username: string;
  password: string;
}

// The domains are spelled out, so that a look-alike host is never sent a token.
const PRIVATE_HOST =
  /^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.(?:com|com\.cn|eu)|on\.aws|on\.amazonwebservices\.com\.cn|c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov)$/;
const PUBLIC_HOSTS = ['public.ecr.aws', 'ecr-public.aws.com'];
const PUBLIC_LOGIN_REGION = 'us-east-1';
const PUBLIC_LOGIN_TIMEOUT_MS = 5000;

export function regionOfRegistry(hostname: string): string | undefined {
  return PRIVATE_HOST.exec(hostname)?.[1];
}

/** Undefined for a registry that is not ECR. Never cached, so that it ends with the request. */
export async function ecrLogin(scope: Scope, hostname: string): Promise<RegistryLogin | undefined> {
  const region = regionOfRegistry(hostname);
  if (region) return decode(scope, await privateToken(scope, hostname, region));
  if (!PUBLIC_HOSTS.includes(hostname)) return undefined;
  try {
    return decode(scope, await publicToken(scope));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    scope.log.warn(`Pulling from ${hostname} anonymously, at a lower rate limit. ${messageOf(error)}`);
    return undefined;
  }
}

async function privateToken(scope: Scope, hostname: string, region: string): Promise<string | undefined> {
  const { ECRClient, GetAuthorizationTokenCommand } = await import('./clients/ecr.ts');
  const call = {
    service: 'ECR',
    action: 'ecr:GetAuthorizationToken',
    resource: '*',
    doing: `log in to ${hostname}`,
    endpoint: 'ecr.api',
    region,
  };
  const answer = await callAws(scope, call, (config) =>
    new ECRClient(config).send(new GetAuthorizationTokenCommand({})),
  );
  return answer.authorizationData?.[0]?.authorizationToken;
}

async function publicToken(scope: Scope): Promise<string | undefined> {
  const { ECRPUBLICClient, GetAuthorizationTokenCommand } = await import('./clients/ecr-public.ts');
  const call = {
    service: 'ECR Public',
    action: 'ecr-public:GetAuthorizationToken',
    resource: '*',
    doing: 'log in to ECR Public',
    region: PUBLIC_LOGIN_REGION,
    timeoutMs: PUBLIC_LOGIN_TIMEOUT_MS,
  };
  const answer = await callAws(scope, call, (config) =>
    new ECRPUBLICClient(config).send(new GetAuthorizationTokenCommand({})),
  );
  return answer.authorizationData?.authorizationToken;
}

function decode({ redactor }: Scope, token = ''): RegistryLogin {
  const [, username, password] = /^([^:]+):(.+)$/s.exec(Buffer.from(token, 'base64').toString()) ?? [];
  if (!username || !password) throw new Failure('ECR gave no usable login token. Try again');
  redactor.add(token);
  redactor.add(password);
  return { username, password };
}
