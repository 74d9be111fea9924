import type { Metadata } from '../../../lambdas/kube/object.ts';

export const NODE = 'sandbox';
export const NODE_ADDRESS = '10.0.0.1';
export const SIMULATE = 'sandbox.cfn-kube.io/simulate';

const FAULTS = ['missing', 'crash', 'unschedulable', 'fail', 'pending'] as const;

export interface Behaviour {
  /** `pending` leaves the object alone, for a test to give it a status. */
  fault?: (typeof FAULTS)[number];
  /** When a slow object gets going, in epoch milliseconds. */
  readyAt: number;
}

/** From the annotation, such as `slow-5`, or from an image with `sandbox-slow-5` in its name or tag. */
export function behaviourOf(metadata: Metadata, image = ''): Behaviour {
  const word = metadata.annotations?.[SIMULATE] ?? /sandbox-(slow-\d+|[a-z]+)/.exec(image)?.[1] ?? '';
  const seconds = Number(/^slow-(\d+)$/.exec(word)?.[1] ?? 0);
  return {
    fault: FAULTS.find((fault) => fault === word),
    readyAt: seconds && Date.parse(metadata.creationTimestamp ?? '') + seconds * 1000,
  };
}
