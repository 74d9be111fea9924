import { Clock } from '../../../lambdas/runtime/clock.ts';
import { Redactor } from '../../../lambdas/runtime/redactor.ts';

/** The scope of a step that has `ms` left. */
export function newScope(ms = 60_000) {
  const startedAt = Date.now();
  const clock = new Clock({ startedAt, deadline: startedAt + ms, pauseAt: startedAt + ms, cutOffAt: startedAt + ms });
  return { clock, redactor: new Redactor(), log: { info() {}, warn() {}, error() {} } };
}

export const failureOf = (work) =>
  work.then(
    () => Promise.reject(new Error('It did not fail')),
    (error) => error,
  );
