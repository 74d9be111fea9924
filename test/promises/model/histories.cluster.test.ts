import { afterAll, expect, test } from '@jest/globals';
import { startHarness } from '../../support/index.ts';
import { openLane, playHistory } from './play.ts';

const lanes = [];
for (let lane = 0; lane < 4; lane++) lanes.push(await openLane(await startHarness()));
afterAll(() => Promise.all(lanes.map(({ chart }) => chart.close())));

test.each([
  ['manifests', 8],
  ['releases', 4],
  ['patches', 8],
  ['neighbours', 8],
  ['applications', 4],
])(
  'the promises hold for %s through %i histories',
  async (kind, count) => {
    const queue = Array.from({ length: count }, (_, index) => index + 1);
    const play = async (lane) => {
      for (let n = queue.shift(); n; n = queue.shift()) expect(await playHistory(lane, kind, n)).toBeGreaterThan(1);
    };
    await Promise.all(lanes.map(play));
  },
  300_000,
);
