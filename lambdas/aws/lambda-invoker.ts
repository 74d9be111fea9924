import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf } from '../runtime/errors.ts';
import { type HttpResponse, NeverConnected } from '../runtime/http.ts';
import type { Delivery, InvocationContext, StepInput } from '../runtime/protocol.ts';
import { errorOf, jsonOf, NEW_POLICY_PATIENCE_MS, signedCall } from './signing.ts';

const STATUSES = ['done', 'pending', 'failed', 'planned'];
/** Lambda's errors for a function whose code never started. */
const INIT_ERROR = /^Runtime\.(ImportModuleError|HandlerNotFound|UserCodeSyntaxError|MalformedHandlerName)/;

/** One synchronous call, never retried here: only the caller knows whether a step may run twice. */
export async function invokeWorker<R>(name: string | undefined, input: StepInput): Promise<Delivery<R>> {
  if (!name)
    return { is: 'refused', cause: 'Set MANIFEST_FUNCTION and HELM_FUNCTION in the environment of the gateway' };
  let response: HttpResponse;
  try {
    response = await invoke(name, 'RequestResponse', JSON.stringify(input), input.returnBy - Date.now());
  } catch (error) {
    return { is: error instanceof NeverConnected ? 'unavailable' : 'lost', cause: messageOf(error) };
  }
  if (response.status !== 200) return notInvoked(name, response, input);
  const payload = jsonOf(response);
  if (response.headers['x-amz-function-error']) {
    // An uncaught error's own message has passed no redactor, so only Lambda's messages are repeated.
    const type = String(payload.errorType ?? 'error');
    const isLambdas =
      /^(Runtime\.(ExitError|OutOfMemory|ImportModuleError|HandlerNotFound)|Sandbox\.)/.test(type) ||
      /Task timed out|Runtime exited/.test(String(payload.errorMessage));
    const cause = `The worker function ${name} crashed (${type}${isLambdas ? `: ${payload.errorMessage}` : ''})`;
    return { is: INIT_ERROR.test(type) ? 'refused' : 'died', cause };
  }
  if (STATUSES.includes(String(payload.status))) return { is: 'returned', result: payload as R };
  return {
    is: 'refused',
    cause: `The function ${name} is not a cfn-kube worker. Check the gateway's environment`,
  };
}

/** It carries no trace header, so Lambda's loop detection, which would end a chain at 16, does not count it. */
export async function invokeSelf(payload: string, context: InvocationContext): Promise<void> {
  const name = context.functionName ?? process.env.AWS_LAMBDA_FUNCTION_NAME ?? '';
  const budgetMs = (): number => Math.min(5000, context.getRemainingTimeInMillis() / 4);
  for (let attempt = 1; ; attempt++) {
    const problem = await invoke(name, 'Event', payload, budgetMs()).then(
      (response) => (response.status < 300 ? undefined : errorOf(response).message),
      messageOf,
    );
    if (!problem) return;
    if (attempt === 3) throw new Failure(`${name} could not invoke itself to go on: ${problem}`);
    await sleep(Math.min(100 * attempt, budgetMs()));
  }
}

function notInvoked(name: string, response: HttpResponse, { progress }: StepInput): Delivery<never> {
  const { status } = response;
  const { code, message } = errorOf(response);
  const cause = `Lambda could not run the worker function ${name}: ${code} ${message}`;
  if (status === 429) return { is: 'throttled', cause: `${cause}. Raise the account's concurrency limit` };
  // The call that finds a function Inactive also starts to wake it, so asking again is the way to wait.
  if (/NotReady|Pending|^ResourceConflict|^EC2(Throttled|Unexpected)/.test(code)) {
    return { is: 'unavailable', cause: `${cause}. It is Inactive or being updated; try again once it is Active` };
  }
  if (/^(ENILimit|SubnetIPAddressLimit)Reached/.test(code)) {
    return {
      is: 'unavailable',
      cause: `${cause}. Free addresses in its subnets, or raise the limit on network interfaces`,
    };
  }
  if (status === 403) {
    const isYoung = Date.now() - progress.startedAt < NEW_POLICY_PATIENCE_MS;
    return {
      is: isYoung ? 'unavailable' : 'refused',
      cause: `${cause}. The gateway's role needs lambda:InvokeFunction on it`,
    };
  }
  if (/^(KMS|Invalid|EC2AccessDenied)/.test(code) || status < 500) return { is: 'refused', cause };
  return { is: 'lost', cause };
}

function invoke(name: string, type: string, body: string, timeoutMs: number): Promise<HttpResponse> {
  return signedCall('lambda', {
    method: 'POST',
    path: `/2015-03-31/functions/${encodeURIComponent(name)}/invocations`,
    headers: { 'x-amz-invocation-type': type, 'content-type': 'application/octet-stream' },
    body,
    timeoutMs: Math.max(1, timeoutMs),
    peer: `the function ${name}`,
  });
}
