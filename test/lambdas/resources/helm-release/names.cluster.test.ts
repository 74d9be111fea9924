import { fails, succeeds } from '../../../support/index.ts';
import { startHelmHarness } from './support.ts';

const h = await startHelmHarness();

test.each(['may', 'may not'])(
  "another tool's name is refused, but not in a rollback about which the role %s ask",
  async (may) => {
    const stack = h.stack();
    const { resource, place } = await h.release(may === 'may' ? { stackId: stack.id } : {});
    const plain = { ...place, Chart: h.chart() };
    await succeeds(resource.create(plain));
    // As a stack that 0.1.0 deployed.
    resource.properties = { ...resource.properties, ChartVersion: '0.0.1' };
    stack.begin();
    await fails(
      resource.update({ ...resource.properties, Values: { a: 'b' } }),
      'Unknown property ChartVersion: did you mean Version?',
    );
    resource.properties = resource.previous;
    await succeeds(resource.update({ ...plain, Values: { a: 'b' } }));
    stack.rollBack();
    await succeeds(resource.rollback());
    await succeeds(resource.delete());
  },
);
