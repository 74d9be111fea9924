import { fails, succeeds } from '../../../support/index.ts';
import { startHelmHarness } from './support.ts';

const h = await startHelmHarness();

test("another tool's name is refused, unless the release was deployed with it", async () => {
  const { resource, place } = await h.release();
  const plain = { ...place, Chart: h.chart() };
  const misnamed = { ...plain, ChartVersion: '0.0.1' };
  await succeeds(resource.create(plain));
  await fails(resource.update(misnamed), 'Unknown property ChartVersion: did you mean Version?');
  await succeeds(resource.rollback());

  // As a stack that an earlier release deployed.
  resource.properties = { ...resource.properties, ChartVersion: '0.0.1' };
  await succeeds(resource.update({ ...misnamed, Values: { a: 'b' } }));
  await fails(resource.update({ ...plain, Chart: `${h.repository.url}/gone.tgz` }), 'not found');
  await succeeds(resource.rollback());
  await succeeds(resource.delete());
});
