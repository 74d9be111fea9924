import { Logger } from '@aws-lambda-powertools/logger';
import { type JsonObject, mapStrings } from '../contract/json.ts';
import { type ResourceRequest, stackName } from '../contract/request.ts';
import type { Redactor } from './redactor.ts';

export type Log = Record<'info' | 'warn' | 'error', (message: string, details?: JsonObject) => void>;

const logger = new Logger({ serviceName: 'cfn-kube' });

/** JSON lines that name the request and pass through its redactor. Properties are never logged. */
export function requestLog(request: ResourceRequest, redactor: Redactor): Log {
  const about = {
    stack: stackName(request.StackId),
    resource: request.LogicalResourceId,
    requestType: request.RequestType,
    requestId: request.RequestId,
  };
  const redact = (text: string): string => redactor.redact(text);
  const at =
    (level: keyof Log): Log['info'] =>
    (message, details = {}) =>
      logger[level](redact(message), { ...about, ...(mapStrings(details, redact) as JsonObject) });
  return { info: at('info'), warn: at('warn'), error: at('error') };
}
