export async function succeeds(answering) {
  const answer = await answering;
  if (answer.Status !== 'SUCCESS') throw new Error(`${answer.Status}: ${answer.Reason}`);
  return answer;
}

/** The Reason of an answer that must be FAILED. */
export async function reasonOf(answering) {
  const answer = await answering;
  if (answer.Status !== 'FAILED') throw new Error(`Expected FAILED, got ${answer.raw}`);
  return answer.Reason;
}
