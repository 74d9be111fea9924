// `npm run histories`: the long run of the model test.
import { parseArgs } from 'node:util';
import { attachSandbox, startSandbox } from '../../../cli/sandbox/index.ts';
import { createHarness } from '../../support/harness.ts';
import { openLane, playHistory } from './play.ts';

const { values } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    manifests: { type: 'string', default: '800' },
    releases: { type: 'string', default: '200' },
    lanes: { type: 'string', default: '8' },
  },
});
const numbered = (kind) =>
  Array.from({ length: Number(values[kind]) }, (_, index) => ({
    kind,
    n: Number(values.from) + index,
    share: index / values[kind],
  }));
const queue = [...numbered('manifests'), ...numbered('releases')].sort((a, b) => a.share - b.share);
const total = queue.length;
const tally = { passed: 0, failed: 0, events: 0 };

const running = process.env.CFN_KUBE_SANDBOX;
const sandbox = await (running ? attachSandbox(running) : startSandbox({}));
try {
  await Promise.all(Array.from({ length: Number(values.lanes) }, runLane));
} finally {
  await sandbox.stop();
}
console.log(`${tally.events} events were answered\n${tally.passed} passed, ${tally.failed} failed`);
process.exitCode = tally.failed > 0 ? 1 : 0;

async function runLane() {
  const h = await createHarness(sandbox);
  const lane = await openLane(h);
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
  await h.stop();
}
