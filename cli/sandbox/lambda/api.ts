import { jsonReply } from '../http.ts';
import type { AwsCall, AwsHandler, HttpReply } from '../types.ts';
import { DEFAULTS } from './environment.ts';
import { LambdaRefusal } from './refusal.ts';
import type { LambdaService } from './service.ts';

/** Lambda's HTTP API, as far as calling a function goes. */
export function lambdaApi(lambda: LambdaService): AwsHandler {
  return (call) =>
    serve(lambda, call).catch((error) => {
      if (!(error instanceof LambdaRefusal)) throw error;
      const Reason = error.status === 429 ? 'ConcurrentInvocationLimitExceeded' : undefined;
      const body = { Type: 'User', message: error.message, Reason };
      return jsonReply(error.status, body, { 'x-amzn-errortype': error.name });
    });
}

async function serve(lambda: LambdaService, call: AwsCall): Promise<HttpReply | undefined> {
  const qualifier = call.url.searchParams.get('Qualifier');
  const name = decodeURIComponent(call.url.pathname.split('/')[3] ?? '') + (qualifier ? `:${qualifier}` : '');
  if (call.operation === 'GetFunctionConfiguration') return jsonReply(200, configurationOf(lambda, name));
  if (call.operation === 'GetFunction') return jsonReply(200, { Configuration: configurationOf(lambda, name) });
  if (call.operation !== 'Invoke') return undefined;
  if (call.headers['x-amz-invocation-type'] === 'Event') {
    lambda.invokeAsync(name, call.body);
    return { status: 202 };
  }
  const { payload, functionError } = await lambda.invoke(name, call.body);
  const headers = { 'content-type': 'application/json', 'x-amz-executed-version': '$LATEST' };
  return {
    status: 200,
    headers: functionError ? { ...headers, 'x-amz-function-error': functionError } : headers,
    body: payload,
  };
}

function configurationOf(lambda: LambdaService, name: string): object {
  const definition = lambda.definitionOf(name);
  return {
    FunctionName: definition.name,
    FunctionArn: lambda.arnOf(name),
    Runtime: 'nodejs24.x',
    Handler: definition.handler ?? DEFAULTS.handler,
    Timeout: definition.timeoutSeconds ?? DEFAULTS.timeoutSeconds,
    MemorySize: definition.memoryMb ?? DEFAULTS.memoryMb,
    Environment: { Variables: definition.env ?? {} },
    Version: '$LATEST',
    State: lambda.stateOf(name),
    LastUpdateStatus: 'Successful',
  };
}
