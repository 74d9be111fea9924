import { invokeSelf, invokeWorker } from '../aws/lambda-invoker.ts';
import { createGateway } from '../runtime/gateway.ts';

export const handler = createGateway({
  workers: {
    manifest: (input) => invokeWorker(process.env.MANIFEST_FUNCTION, input),
    helm: (input) => invokeWorker(process.env.HELM_FUNCTION, input),
  },
  describeStack: async (scope, stackId) => (await import('../aws/stacks.ts')).stackState(scope, stackId),
  handOver: invokeSelf,
});
