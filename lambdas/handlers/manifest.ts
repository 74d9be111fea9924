import { createWorker } from '../runtime/worker.ts';

export const handler = createWorker([]);
