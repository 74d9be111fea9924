import { setTimeout as sleep } from 'node:timers/promises';
import type { ResourceRequest } from '../contract/request.ts';
import { sharedAgent } from './agent.ts';
import { Failure, messageOf } from './errors.ts';
import { send } from './http.ts';
import type { StepResult } from './protocol.ts';
import type { Applied } from './resource.ts';

const RESPONSE_BYTES = 4096;
const PHYSICAL_ID_BYTES = 1024;
const PUT_TIMEOUT_MS = 5000;

export type Answer = Exclude<StepResult, { status: 'pending' }> & { physicalId: string };

export function responseBody(request: ResourceRequest, answer: Answer): string {
  const { StackId, RequestId, LogicalResourceId } = request;
  const common = { PhysicalResourceId: answer.physicalId, StackId, RequestId, LogicalResourceId };
  if (answer.status === 'done') {
    return JSON.stringify({ Status: 'SUCCESS', ...common, NoEcho: answer.noEcho, Data: answer.data });
  }
  const withReason = (Reason: string): string => JSON.stringify({ Status: 'FAILED', Reason, ...common });
  const logs = answer.logs ? ` Logs: ${oneLine(answer.logs)}` : '';
  const cause = oneLine(answer.reason.slice(0, RESPONSE_BYTES * 2)).replace(/(?<![.?])$/, '.');
  if (fits(withReason(cause + logs))) return withReason(cause + logs);
  const characters = [...cause];
  const cut = (length: number): string => withReason(`${characters.slice(0, length).join('')}...${logs}`);
  return cut(mostThatFit(characters.length, (length) => fits(cut(length))));
}

/** Keeps as many spare attributes as the response has room for. */
export function fitAttributes(request: ResourceRequest, applied: Applied): Answer {
  const { physicalId, attributes = {}, spareAttributes = [], truncationFlag, noEcho = false, followWith } = applied;
  const withSpares = (count: number): Answer => {
    const flag = truncationFlag ? { [truncationFlag]: String(count < spareAttributes.length) } : {};
    const data = { ...Object.fromEntries(spareAttributes.slice(0, count)), ...flag, ...attributes };
    return { status: 'done', physicalId, data, noEcho, followWith };
  };
  const hasRoomFor = (count: number): boolean => fits(responseBody(request, withSpares(count)));
  if (!hasRoomFor(0)) {
    const [largest] = Object.entries(attributes).sort(([, a], [, b]) => b.length - a.length);
    throw new Failure(
      `The attributes do not fit into CloudFormation's limit of ${RESPONSE_BYTES} bytes for a response; the largest ` +
        `is ${largest?.[0]}. Return a smaller part of the object`,
    );
  }
  return withSpares(mostThatFit(spareAttributes.length, hasRoomFor));
}

export function checkPhysicalId(physicalId: string): void {
  if (physicalId === '' || Buffer.byteLength(physicalId) > PHYSICAL_ID_BYTES) {
    throw new Failure(`A physical id must have 1 to ${PHYSICAL_ID_BYTES} bytes. Use a shorter name`);
  }
}

/** The URL to answer at, or undefined when it is not one that CloudFormation or a local runner would send. */
export function responseUrlOf(text: unknown): URL | undefined {
  const url = typeof text === 'string' ? URL.parse(text) : null;
  if (!url) return undefined;
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback) ? url : undefined;
}

/** Tries until `giveUpAt`, then throws, so that Lambda tries again and at last calls the on-failure destination. */
export async function putResponse(responseUrl: string, body: string, giveUpAt: number): Promise<void> {
  const url = new URL(responseUrl);
  // The URL is signed, so its path must go out exactly as it came in.
  const path = responseUrl.replace(/^https?:\/\/[^/?]*/i, '') || '/';
  for (let attempt = 0; ; attempt++) {
    const problem = await send({
      url,
      path,
      method: 'PUT',
      headers: { 'content-type': '' },
      body,
      agent: await sharedAgent(url),
      timeoutMs: Math.max(500, Math.min(PUT_TIMEOUT_MS, giveUpAt - Date.now())),
      peer: "CloudFormation's response URL",
    }).then(
      ({ status }) => (status >= 200 && status < 300 ? undefined : { status, text: `HTTP ${status}` }),
      asProblem,
    );
    if (!problem) return;
    const pauseMs = Math.min(100 * 2 ** attempt, 5000);
    const isRefusal = problem.status >= 401 && problem.status <= 404 && attempt >= 2;
    if (isRefusal || Date.now() + pauseMs >= giveUpAt)
      throw new Failure(`Could not answer CloudFormation: ${problem.text}`);
    await sleep(pauseMs);
  }
}

function asProblem(error: unknown): { status: number; text: string } {
  return { status: 0, text: messageOf(error) };
}

/** Control characters in a Reason break the stack's event list. */
function oneLine(text: string): string {
  return text
    .toWellFormed()
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\uFFFE\uFFFF ]+/gu, ' ')
    .trim();
}

function fits(body: string): boolean {
  return Buffer.byteLength(body) <= RESPONSE_BYTES;
}

function mostThatFit(most: number, fitsWith: (count: number) => boolean): number {
  if (fitsWith(most)) return most;
  let [low, high] = [0, most];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fitsWith(middle)) low = middle;
    else high = middle;
  }
  return low;
}
