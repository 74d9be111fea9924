import { invokeSelf, invokeWorker } from '../aws/lambda-invoker.ts';
import { deploymentOf, stateOfRoot } from '../aws/stack-state.ts';
import { createGateway } from '../runtime/gateway.ts';

export const handler = createGateway({
  workers: {
    manifest: (input) => invokeWorker(process.env.MANIFEST_FUNCTION, input),
    helm: (input) => invokeWorker(process.env.HELM_FUNCTION, input),
  },
  deploymentOf,
  stateOfRoot,
  handOver: invokeSelf,
});
