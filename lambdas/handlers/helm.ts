import { helmReleaseResource } from '../resources/helm-release/index.ts';
import { createWorker } from '../runtime/worker.ts';

export const handler = createWorker([helmReleaseResource]);
