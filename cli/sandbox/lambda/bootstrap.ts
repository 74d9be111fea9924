/**
 * The Node runtime of an execution environment, as text, since the CLI ships as one file.
 *
 * It talks in JSON lines over descriptor 3. It loads `_HANDLER` from `LAMBDA_TASK_ROOT` and says `{}`. Then for each
 * `{event, deadline, requestId, arn}` it says `{payload, failed, fatal}`. Event and payload are JSON text.
 */
export const BOOTSTRAP = String.raw`
const { existsSync } = require('node:fs');
const { env } = process;
const channel = new (require('node:net').Socket)({ fd: 3 });
const say = (message) => channel.write(JSON.stringify(message) + '\n');

function fail(error, fatal, errorType = error?.name ?? typeof error) {
  const payload = JSON.stringify({ errorType, errorMessage: error?.message ?? String(error), trace: error?.stack?.split('\n') ?? [] });
  console.error('ERROR\tInvoke Error\t' + payload);
  say({ payload, failed: true, fatal });
}
process.on('uncaughtException', (error) => fail(error, true));
process.on('unhandledRejection', (error) => fail(error, true, 'Runtime.UnhandledPromiseRejection'));

async function invoke(handler, { event, deadline, requestId, arn }) {
  const context = {
    awsRequestId: requestId,
    invokedFunctionArn: arn,
    functionName: env.AWS_LAMBDA_FUNCTION_NAME,
    functionVersion: env.AWS_LAMBDA_FUNCTION_VERSION,
    memoryLimitInMB: env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
    logGroupName: env.AWS_LAMBDA_LOG_GROUP_NAME,
    logStreamName: env.AWS_LAMBDA_LOG_STREAM_NAME,
    getRemainingTimeInMillis: () => deadline - Date.now(),
  };
  try {
    say({ payload: JSON.stringify((await handler(JSON.parse(event), context)) ?? null) });
  } catch (error) {
    fail(error, false);
  }
}

async function start() {
  const [, stem, name] = /^(.*)\.(.*)$/.exec(env.LAMBDA_TASK_ROOT + '/' + env._HANDLER);
  const file = ['.js', '.mjs', '.cjs'].map((ending) => stem + ending).find(existsSync);
  if (!file) return fail(new Error("Cannot find module '" + stem + "'"), true, 'Runtime.ImportModuleError');
  const loaded = await import(require('node:url').pathToFileURL(file));
  const handler = loaded[name] ?? loaded.default?.[name];
  if (!handler) return fail(new Error(env._HANDLER + ' is undefined or not exported'), true, 'Runtime.HandlerNotFound');
  let partial = '';
  channel.setEncoding('utf8').on('close', () => process.exit()).on('data', (chunk) => {
    partial += chunk;
    if (!chunk.endsWith('\n')) return;
    invoke(handler, JSON.parse(partial));
    partial = '';
  });
  say({});
}
start().catch((error) => fail(error, true));
`;
