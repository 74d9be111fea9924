// A large stack in a new account, whose functions may run ten at a time.
import { succeeds } from '../support/answers.ts';
import { createHarness, type Harness } from '../support/harness.ts';
import { configMaps, type Figure, milliseconds } from './measure.ts';

const RESOURCES = 200;
const CONCURRENCY = 10;

/** Every resource drops an object in one deployment, and CloudFormation sends all the events at once. */
export async function pruning({ sandbox }: Harness): Promise<Figure[]> {
  const h = await createHarness(sandbox, { concurrency: CONCURRENCY });
  try {
    const [namespace, stack] = [await h.namespace('bench'), h.stack()];
    const objects = configMaps(2 * RESOURCES, namespace);
    const resources = Array.from({ length: RESOURCES }, () => stack.resource());
    const deploy = (verb: 'create' | 'update', count: number) =>
      Promise.all(
        resources.map((resource, index) =>
          succeeds(resource[verb]({ Manifest: objects.slice(2 * index).slice(0, count) })),
        ),
      );
    await deploy('create', 2);

    stack.begin();
    const startedAt = performance.now();
    await deploy('update', 1);
    const committedAt = performance.now();
    await stack.commit();
    const [answeredMs, prunedMs] = [committedAt - startedAt, performance.now() - committedAt];
    const { items } = await h.get(`/api/v1/namespaces/${namespace}/configmaps?labelSelector=measured`);
    const isExact =
      items.length === RESOURCES &&
      items.every(({ data }: { data: { index: string } }) => Number(data.index) % 2 === 0);
    return [
      {
        what: `${RESOURCES} resources that all prune, at a concurrency of ${CONCURRENCY}`,
        ours: `answered in ${milliseconds(answeredMs)}, pruned ${milliseconds(prunedMs)} after the commit`,
        target: 'all finish',
        met: isExact,
      },
    ];
  } finally {
    await h.stop();
  }
}
