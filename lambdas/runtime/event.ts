// The three things that can arrive: CloudFormation's event, our own hand-over, and Lambda's report of a dead gateway.
import { gunzipSync, gzipSync } from 'node:zlib';
import { isJsonObject, type JsonObject } from '../contract/json.ts';
import type { ResourceRequest } from '../contract/request.ts';
import type { Outcome } from './driver.ts';
import type { Following } from './follower.ts';
import { PROTOCOL_VERSION, type Progress } from './protocol.ts';
import { responseUrlOf } from './response.ts';

/** An event may be as large as an asynchronous payload, which would leave no room for our progress. */
const PACK_ABOVE_BYTES = 200_000;

export type CloudFormationEvent = ResourceRequest & { ResponseURL: string };

export interface Envelope {
  event: CloudFormationEvent;
  progress?: Progress;
  /** Set when only the answer is left to deliver. */
  outcome?: Outcome;
}

/** A hand-over after the answer. */
export interface FollowEnvelope {
  following: Following;
}

/** `deathCause` is set when the function that had this event died, and we are its on-failure destination. */
export type Incoming<E = Envelope | FollowEnvelope> = E & { deathCause?: string };

export function packHandOver(envelope: Envelope | FollowEnvelope): string {
  const plain = JSON.stringify({ handOver: PROTOCOL_VERSION, ...envelope });
  if (Buffer.byteLength(plain) <= PACK_ABOVE_BYTES) return plain;
  return JSON.stringify({ handOver: PROTOCOL_VERSION, gzip: gzipSync(plain).toString('base64') });
}

/** Throws, without quoting the payload, when there is nowhere to send an answer. */
export function readIncoming(payload: unknown): Incoming {
  if (!isJsonObject(payload)) throw new Error('The event is not a CloudFormation custom resource request');
  if (isJsonObject(payload.requestContext) && 'requestPayload' in payload) {
    return {
      ...readIncoming(payload.requestPayload),
      deathCause: deathCauseOf(payload.requestContext, payload.responsePayload),
    };
  }
  if (payload.handOver && typeof payload.gzip === 'string') {
    return readIncoming(JSON.parse(gunzipSync(Buffer.from(payload.gzip, 'base64')).toString()));
  }
  if (payload.handOver && payload.following) return payload as unknown as FollowEnvelope;
  const envelope = (payload.handOver ? payload : { event: payload }) as unknown as Envelope;
  const { event } = envelope;
  const missing = (['RequestId', 'StackId', 'LogicalResourceId', 'ResourceType'] as const).find(
    (field) => typeof event[field] !== 'string',
  );
  if (missing) throw new Error(`The event is not a CloudFormation custom resource request: it has no ${missing}`);
  if (!['Create', 'Update', 'Delete'].includes(event.RequestType))
    throw new Error('RequestType must be Create, Update or Delete');
  if (!responseUrlOf(event.ResponseURL)) throw new Error('ResponseURL must be https, or http on loopback');
  return envelope;
}

function deathCauseOf({ condition, functionArn }: JsonObject, response: unknown): string {
  const detail = isJsonObject(response) ? ` (${response.errorType ?? 'error'}: ${response.errorMessage})` : '';
  return `Lambda gave up on ${functionArn}: ${condition}${detail}`;
}
