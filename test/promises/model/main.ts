// `npm run histories`: the long run of the model test. docs/development.md lists its flags.
import { parseArgs } from 'node:util';
import { attachSandbox, startSandbox } from '../../../cli/sandbox/index.ts';
import { createHarness } from '../../support/harness.ts';
import { KINDS, openLane, playHistory } from './play.ts';

const DEFAULT_COUNTS = { manifests: 250, releases: 75, patches: 125, neighbours: 300, applications: 250 };

const { values } = parseArgs({
  options: {
    ...Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, { type: 'string' }])),
    from: { type: 'string', default: '1' },
    lanes: { type: 'string', default: '12' },
    bundles: { type: 'string' },
  },
});
const counts = Object.keys(KINDS).some((kind) => kind in values) ? values : DEFAULT_COUNTS;
const numbered = (kind) =>
  Array.from({ length: Number(counts[kind] ?? 0) }, (_, index) => ({
    kind,
    n: Number(values.from) + index,
    share: index / counts[kind],
  }));
const queue = Object.keys(KINDS)
  .flatMap(numbered)
  .sort((a, b) => a.share - b.share);
const total = queue.length;
if (total === 0) throw new Error('There is no history to play. Give a count, such as --neighbours 100');
const tally = { passed: 0, failed: 0, events: 0 };

const lanes = [];
// A run that seems to hang says where. The sandbox cleans up after its owner.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => {
    for (const { describe } of lanes) if (describe) console.log(`\n${describe()}`);
    console.log(`\nInterrupted: ${tally.passed} passed, ${tally.failed} failed`);
    process.exit(130);
  });
}

const running = process.env.CFN_KUBE_SANDBOX;
const sandbox = await (running ? attachSandbox(running) : startSandbox({}));
try {
  await Promise.all(Array.from({ length: Math.min(Number(values.lanes), total) }, runLane));
} finally {
  await sandbox.stop();
}
console.log(`${tally.events} events were answered\n${tally.passed} passed, ${tally.failed} failed`);
process.exitCode = tally.failed > 0 ? 1 : 0;

async function runLane() {
  const h = await createHarness(sandbox, { bundles: values.bundles });
  const lane = await openLane(h, { tracesWrites: total === 1, plans: !values.bundles });
  lanes.push(lane);
  for (let next = queue.shift(); next; next = queue.shift()) {
    try {
      const events = await playHistory(lane, next.kind, next.n);
      tally.events += events;
      if (++tally.passed % 50 === 0) console.log(`${tally.passed} of ${total} histories`);
    } catch (error) {
      tally.failed++;
      console.log(`\n${error.message}\n`);
    }
  }
  await Promise.all([h.stop(), lane.chart.close()]);
}
