import { randomBytes, randomUUID } from 'node:crypto';
import type { JsonObject } from '../../../lambdas/contract/json.ts';
import { MIB } from '../../../lambdas/contract/limits.ts';
import { type ResourceRequest, stackName } from '../../../lambdas/contract/request.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import type { Lambda } from '../../sandbox/types.ts';
import type { ResponseBucket } from '../responses.ts';
import type { Outcome, Provider, Wanted } from '../types.ts';

const LONGEST_WAIT_SECONDS = 3600;

export function isCustom(type: string): boolean {
  return type.startsWith('Custom::') || type === 'AWS::CloudFormation::CustomResource';
}

/** The form of the names that CloudFormation makes up. */
export function madeUpId({ stackId, definition }: Wanted): string {
  return `${stackName(stackId)}-${definition.logicalId}-${randomBytes(6).toString('hex').toUpperCase()}`;
}

export function serviceTimeoutOf({ ServiceTimeout = LONGEST_WAIT_SECONDS }: JsonObject): number {
  const seconds = Number(ServiceTimeout);
  if (Number.isInteger(seconds) && seconds >= 1 && seconds <= LONGEST_WAIT_SECONDS) return seconds;
  throw new Failure(`ServiceTimeout must be a whole number of seconds from 1 to ${LONGEST_WAIT_SECONDS}`);
}

export function customProvider(lambda: Lambda, functionName: string, responses: ResponseBucket): Provider {
  const ServiceToken = lambda.arnOf(functionName);

  const send = (
    wanted: Wanted,
    own: Pick<ResourceRequest, 'RequestType'> & Partial<ResourceRequest>,
    signal?: AbortSignal,
  ): Promise<Outcome> => {
    const seconds = serviceTimeoutOf(wanted.properties);
    const request: ResourceRequest = {
      RequestId: randomUUID(),
      StackId: wanted.stackId,
      LogicalResourceId: wanted.definition.logicalId,
      ResourceType: wanted.definition.type,
      ResourceProperties: { ...wanted.properties, ServiceToken },
      ...own,
    };
    const { url, outcome } = responses.expect(request);
    const event = { ServiceToken, ResponseURL: url, ...request };
    if (Buffer.byteLength(JSON.stringify(event)) > MIB) {
      throw new Failure("The event is over Lambda's limit of 1 MB. Move the manifest to S3 and name it with Url");
    }
    lambda.invokeAsync(functionName, event);
    return new Promise((resolve) => {
      const end = (result: Outcome): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        resolve(result);
      };
      const cancel = (): void =>
        end({ failure: `Resource ${own.RequestType === 'Create' ? 'creation' : 'update'} cancelled` });
      const late = { failure: `CloudFormation did not receive a response within the ServiceTimeout of ${seconds}s` };
      const timer = setTimeout(end, seconds * 1000, late).unref();
      signal?.addEventListener('abort', cancel);
      if (signal?.aborted) cancel();
      void outcome.then(end);
    });
  };

  return {
    async create(wanted, signal) {
      const outcome = await send(wanted, { RequestType: 'Create' }, signal);
      return { ...outcome, physicalId: outcome.physicalId ?? madeUpId(wanted) };
    },
    update(wanted, { physicalId, properties }, signal) {
      const old = { PhysicalResourceId: physicalId, OldResourceProperties: { ...properties, ServiceToken } };
      return send(wanted, { RequestType: 'Update', ...old }, signal);
    },
    delete: (current) => send(current, { RequestType: 'Delete', PhysicalResourceId: current.physicalId }),
  };
}
