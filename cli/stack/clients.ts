// What every SDK client that reads an account is made with.
import { setTimeout as sleep } from 'node:timers/promises';
import { AssumeRoleCommand, GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import type { AwsCredentials } from '../../lambdas/aws/sdk.ts';
import { explained } from './failures.ts';

const READ_MS = 30_000;
/** CloudFormation throttles a whole account at a few calls a second, and the SDK by itself gives up within two. */
const ATTEMPTS: Record<string, number> = { THROTTLING: 14, TRANSIENT: 3 };
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 15_000;

const tokenAfter = (retries: number) => ({ getRetryCount: () => retries, getRetryDelay: () => 0 });

const retryStrategy = {
  acquireInitialRetryToken: async () => tokenAfter(0),
  async refreshRetryTokenForRetry(token: { getRetryCount(): number }, { errorType }: { errorType: string }) {
    const retries = token.getRetryCount();
    // The SDK then throws the call's own error.
    if (retries + 1 >= (ATTEMPTS[errorType] ?? 1)) throw new Error('No attempt is left');
    await sleep(Math.random() * Math.min(FIRST_PAUSE_MS * 2 ** retries, LONGEST_PAUSE_MS));
    return tokenAfter(retries + 1);
  },
  recordSuccess() {},
};

export interface ClientConfig {
  endpoint?: string;
  region?: string;
  credentials?: AwsCredentials;
}

export function patient(config: ClientConfig, requestTimeout = READ_MS) {
  const requestHandler = { connectionTimeout: 10_000, requestTimeout, throwOnRequestTimeout: true };
  return { ...config, requestHandler, retryStrategy };
}

export async function assume(config: ClientConfig, RoleArn: string, ExternalId?: string): Promise<AwsCredentials> {
  const command = new AssumeRoleCommand({ RoleArn, ExternalId, RoleSessionName: 'cfn-kube' });
  const { Credentials } = await new STSClient(patient(config)).send(command);
  const { AccessKeyId: accessKeyId = '', SecretAccessKey: secretAccessKey = '', SessionToken } = Credentials ?? {};
  return { accessKeyId, secretAccessKey, sessionToken: SessionToken };
}

export async function callerOf(config: ClientConfig): Promise<Record<'partition' | 'region' | 'account', string>> {
  const sts = new STSClient(patient(config));
  const { Account: account = '', Arn = '' } = await sts
    .send(new GetCallerIdentityCommand({}))
    .catch(explained('Cannot tell which account this is'));
  return { partition: Arn.split(':')[1] ?? 'aws', region: await sts.config.region(), account };
}
