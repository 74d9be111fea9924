/** `failed` is a state that waiting will not cure. */
export type Readiness = { state: 'ready' } | { state: 'waiting' | 'failed'; reason: string };

export const READY: Readiness = { state: 'ready' };

export function waiting(reason: string): Readiness {
  return { state: 'waiting', reason };
}

export function failed(reason: string): Readiness {
  return { state: 'failed', reason };
}
