import http from 'node:http';
import { join } from 'node:path';
import { send } from '../../../lambdas/runtime/http.ts';
import { endToEnd, listen, respondWith } from '../http.ts';
import { lambdaApi } from '../lambda/api.ts';
import { defaultFunctions } from '../lambda/default-functions.ts';
import { LambdaService } from '../lambda/service.ts';
import {
  type Aws,
  type AwsCall,
  type AwsHandler,
  type AwsOptions,
  type HttpReply,
  REGION,
  type SandboxDescription,
  SECRET_KEY,
} from '../types.ts';
import type { Workspace } from '../workspace.ts';
import { readCall } from './call.ts';
import { describeStacks } from './cloudformation.ts';
import { describeCluster } from './eks.ts';
import { assumeRole } from './sts.ts';

const ACCESS_KEY_ID = 'AKIASANDBOXUSER';

/** One URL for all of AWS. What no handler serves goes to moto. */
export async function startAws(sandbox: SandboxDescription, workspace: Workspace, options: AwsOptions): Promise<Aws> {
  const handlers: [service: string, handler: AwsHandler][] = [];
  const observers = new Set<(call: AwsCall) => void>();
  const server = await listen(
    respondWith(async (request, body) => {
      const call = readCall(request, body);
      for (const observer of observers) observer(call);
      for (const [service, handler] of handlers) {
        const reply = service === call.service && (await handler(call));
        if (reply) return reply;
      }
      return askMoto(sandbox.motoUrl, request.url ?? '/', call);
    }),
  );
  const env = {
    AWS_ENDPOINT_URL: server.url,
    AWS_REGION: REGION,
    AWS_DEFAULT_REGION: REGION,
    AWS_ACCESS_KEY_ID: ACCESS_KEY_ID,
    AWS_SECRET_ACCESS_KEY: SECRET_KEY,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  const lambda = new LambdaService({ workspace, node: join(sandbox.bin, 'node'), env }, options);
  const aws: Aws = {
    url: server.url,
    env,
    clientConfig: {
      endpoint: server.url,
      region: REGION,
      credentials: { accessKeyId: ACCESS_KEY_ID, secretAccessKey: SECRET_KEY },
    },
    lambda,
    goneClusters: new Set(),
    clusterOverrides: new Map(),
    stacks: new Map(),
    serve: (service, handler) => void handlers.unshift([service, handler]),
    observe(observer) {
      observers.add(observer);
      return () => void observers.delete(observer);
    },
    async stop() {
      await lambda.stop();
      await server.close();
    },
  };
  aws.serve('lambda', lambdaApi(lambda));
  aws.serve('eks', describeCluster(sandbox, aws));
  aws.serve('cloudformation', describeStacks(aws.stacks));
  aws.serve('sts', assumeRole);
  for (const definition of options.functions ?? defaultFunctions({}, sandbox.bin)) lambda.define(definition);
  return aws;
}

async function askMoto(motoUrl: string, path: string, { method, headers, body }: AwsCall): Promise<HttpReply> {
  const reply = await send({
    url: new URL(motoUrl),
    path,
    method,
    headers: endToEnd(headers) as Record<string, string>,
    body,
    agent: new http.Agent(),
    timeoutMs: 120_000,
    peer: 'moto',
  });
  return { ...reply, headers: endToEnd(reply.headers) };
}
