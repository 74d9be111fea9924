import { type JsonObject, mapStrings, stringifyJson } from '../contract/json.ts';
import { type ResourceRequest, stackName } from '../contract/request.ts';
import type { Redactor } from './redactor.ts';

export type Log = Record<'info' | 'warn' | 'error', (message: string, details?: JsonObject) => void>;

/** JSON lines that name the request and pass through its redactor. Properties are never logged. */
export function requestLog(request: ResourceRequest, redactor: Redactor): Log {
  const about = {
    service: 'cfn-kube',
    stack: stackName(request.StackId),
    resource: request.LogicalResourceId,
    requestType: request.RequestType,
    requestId: request.RequestId,
  };
  const redact = (text: string): string => redactor.redact(text);
  const at =
    (level: string): Log['info'] =>
    (message, details = {}) => {
      const line = { level, message: redact(message), timestamp: new Date().toISOString(), ...about };
      // Lambda's `console` would put a prefix before the JSON.
      process.stdout.write(`${stringifyJson({ ...line, ...(mapStrings(details, redact) as JsonObject) })}\n`);
    };
  return { info: at('INFO'), warn: at('WARN'), error: at('ERROR') };
}
