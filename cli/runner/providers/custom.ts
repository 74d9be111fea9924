import { randomBytes, randomUUID } from 'node:crypto';
import { MIB } from '../../../lambdas/contract/limits.ts';
import { type ResourceRequest, stackName } from '../../../lambdas/contract/request.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import type { Lambda } from '../../sandbox/types.ts';
import { serviceTimeoutOf } from '../../template/resource-settings.ts';
import type { ResponseBucket } from '../responses.ts';
import type { DesiredResource, Provider, ProviderResult } from '../types.ts';

/** The form of the names that CloudFormation makes up. */
export function madeUpId({ stackId, definition }: DesiredResource): string {
  return `${stackName(stackId)}-${definition.logicalId}-${randomBytes(6).toString('hex').toUpperCase()}`;
}

export function customProvider(lambda: Lambda, functionName: string, responses: ResponseBucket): Provider {
  const ServiceToken = lambda.arnOf(functionName);

  const send = (
    desired: DesiredResource,
    own: Pick<ResourceRequest, 'RequestType'> & Partial<ResourceRequest>,
    signal?: AbortSignal,
  ): Promise<ProviderResult> => {
    const seconds = serviceTimeoutOf(desired.properties);
    const request: ResourceRequest = {
      RequestId: randomUUID(),
      StackId: desired.stackId,
      LogicalResourceId: desired.definition.logicalId,
      ResourceType: desired.definition.type,
      ResourceProperties: { ...desired.properties, ServiceToken },
      ...own,
    };
    const { url, result } = responses.expect(request);
    const event = { ServiceToken, ResponseURL: url, ...request };
    if (Buffer.byteLength(JSON.stringify(event)) > MIB) {
      throw new Failure("The event is over Lambda's limit of 1 MB. Move the manifest to S3 and name it with Url");
    }
    lambda.invokeAsync(functionName, event);
    return new Promise((resolve) => {
      const end = (result: ProviderResult): void => {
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
      void result.then(end);
    });
  };

  return {
    async create(desired, signal) {
      const result = await send(desired, { RequestType: 'Create' }, signal);
      return { ...result, physicalId: result.physicalId ?? madeUpId(desired) };
    },
    update(desired, { physicalId, properties }, signal) {
      const old = { PhysicalResourceId: physicalId, OldResourceProperties: { ...properties, ServiceToken } };
      return send(desired, { RequestType: 'Update', ...old }, signal);
    },
    delete: (current) => send(current, { RequestType: 'Delete', PhysicalResourceId: current.physicalId }),
  };
}
