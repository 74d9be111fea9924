/** An expected failure. Its message goes to the user, so it names the object, the cause and the remedy. */
export class Failure extends Error {}

/** A mistake in a text, such as a manifest. `line` counts from 1, and lets `lint` point at it. */
export class TextFailure extends Failure {
  readonly line: number | undefined;

  constructor(message: string, line: number | undefined) {
    super(message);
    this.line = line;
  }
}

/** A failure that time may cure. The step runs again until `patienceMs` of unbroken trouble have passed. */
export class TransientFailure extends Failure {
  readonly patienceMs: number;

  constructor(message: string, options: ErrorOptions & { patienceMs?: number } = {}) {
    super(message, options);
    this.patienceMs = options.patienceMs ?? 60_000;
  }
}

/** No answer came from the other end. */
export class Unreachable extends TransientFailure {}

/** Not a failure: this invocation's time is up, and the work goes on in the next step. Always let it through. */
export class StepPaused extends Error {}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return String((error as Error | undefined)?.message ?? error);
}

/** For a `catch` around work that is nice to have: gives `fallback` for a Failure, and throws anything else. */
export function orElse<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof Failure) return fallback;
    throw error;
  };
}

/** For a `catch` where a Failure is as much of an answer. It throws anything else. */
export function caughtFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}

/** Whether trying again would not help. */
export function isFinal(error: unknown): error is Failure {
  return error instanceof Failure && !(error instanceof TransientFailure);
}
