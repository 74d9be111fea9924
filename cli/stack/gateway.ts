// The read-only calls to a deployed provider.
import {
  InvokeCommand,
  type InvokeCommandInput,
  type InvokeCommandOutput,
  type LambdaClient,
} from '@aws-sdk/client-lambda';
import { PLAN_ALIAS, type PlanCall, type PlanResult } from '../../lambdas/contract/plan.ts';
import type { StatusCall, StatusResult } from '../../lambdas/contract/status.ts';
import { explained, NotOurGateway, PlanFailed } from './failures.ts';
import type { Cloud } from './types.ts';

/** Each takes a gateway and a worker, and a new account may run only about ten functions at once. */
const PARALLEL_CALLS = 4;

export function gatewayCalls(clients: LambdaClient[]): Pick<Cloud, 'plan' | 'status'> {
  const lanes: unknown[] = Array.from({ length: PARALLEL_CALLS });
  const inTurn = <T>(serviceToken: string, call: PlanCall | StatusCall): Promise<T> => {
    const calling = Promise.resolve(lanes.shift()).then(() => invoke<T>(clients, serviceToken, call));
    lanes.push(calling.catch(() => undefined));
    return calling;
  };
  return {
    async plan(serviceToken, call) {
      const result = await inTurn<PlanResult>(serviceToken, call);
      if (result.status === 'failed') throw new PlanFailed(result);
      return result;
    },
    async status(serviceToken, call) {
      const result = await inTurn<StatusResult>(serviceToken, call);
      if (result.status === 'failed') throw new PlanFailed(result);
      return result;
    },
  };
}

export function throughAlias({ plan, status }: Cloud): Pick<Cloud, 'plan' | 'status'> {
  return {
    plan: (serviceToken, call) => plan(`${serviceToken}:${PLAN_ALIAS}`, call),
    status: (serviceToken, call) => status(`${serviceToken}:${PLAN_ALIAS}`, call),
  };
}

async function invoke<T>(clients: LambdaClient[], FunctionName: string, call: PlanCall | StatusCall): Promise<T> {
  const remedy = FunctionName.endsWith(`:${PLAN_ALIAS}`)
    ? '. That alias needs a provider of 0.3.0 or later, and the rights of grantPlan or PlanPolicyArn'
    : '. If you have only the right to plan, add --read-only';
  const { Payload, FunctionError } = await sendAsAny(clients, { FunctionName, Payload: JSON.stringify(call) }).catch(
    explained(`Cannot invoke ${FunctionName}`, remedy),
  );
  const result = JSON.parse(Payload?.transformToString() || 'null');
  if (result?.status === 'planned' || result?.status === 'failed') return result;
  const detail = FunctionError ? `: ${result?.errorMessage}` : '';
  throw new NotOurGateway(`${FunctionName} gave no answer${detail}. Is it cfn-kube's gateway?`);
}

async function sendAsAny(clients: LambdaClient[], input: InvokeCommandInput): Promise<InvokeCommandOutput> {
  let denial: unknown;
  for (const client of clients) {
    try {
      return await client.send(new InvokeCommand(input));
    } catch (error) {
      if ((error as Error).name !== 'AccessDeniedException') throw error;
      denial = error;
    }
  }
  throw denial;
}
