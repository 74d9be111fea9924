// What a test expects of an answer. Each failure shows the answer's own words.
import assert from 'node:assert/strict';
import type { Answer } from './cloudformation.ts';

type Answering = Answer | Promise<Answer>;

/** The answer, which must be SUCCESS. */
export async function succeeds(answering: Answering): Promise<Answer> {
  const answer = await answering;
  assert.equal(answer.Reason ?? answer.Status, 'SUCCESS');
  return answer;
}

/** The answer, which must be FAILED with a Reason that holds this text or matches this pattern. */
export async function fails(answering: Answering, reason: string | RegExp): Promise<Answer> {
  const answer = await answering;
  const given = await reasonOf(answer);
  if (typeof reason === 'string') assert.ok(given.includes(reason), `Expected "${reason}" in: ${given}`);
  else assert.match(given, reason);
  return answer;
}

/** The Reason of an answer that must be FAILED. */
export async function reasonOf(answering: Answering): Promise<string> {
  const { Status, Reason = '', raw } = await answering;
  assert.equal(Status, 'FAILED', `Expected FAILED, got ${raw}`);
  return Reason;
}
