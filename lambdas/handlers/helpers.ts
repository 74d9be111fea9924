import { invokeSelf } from '../aws/lambda-invoker.ts';
import { deploymentOf, stateOfRoot } from '../aws/stack-state.ts';
import { HELPER_RESOURCES } from '../resources/helpers.ts';
import { createGateway } from '../runtime/gateway.ts';
import { createWorker } from '../runtime/worker.ts';

const worker = createWorker(HELPER_RESOURCES);

export const handler = createGateway({
  workers: { helpers: async (input, context) => ({ is: 'returned', result: await worker(input, context) }) },
  deploymentOf,
  stateOfRoot,
  handOver: invokeSelf,
});
