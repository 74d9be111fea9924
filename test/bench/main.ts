// `npm run bench`, or with parts named: `npm run bench -- speed size`. It exits 1 when a target is missed.
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { startSandbox } from '../../cli/sandbox/index.ts';
import { createHarness, type Harness } from '../support/harness.ts';
import { crowded } from './crowded.ts';
import { deleting } from './deleting.ts';
import { memory, size } from './footprint.ts';
import { limits } from './limits.ts';
import type { Figure } from './measure.ts';
import { pruning } from './pruning.ts';
import { real } from './real.ts';
import { scale } from './scale.ts';
import { speed } from './speed.ts';
import { waiting } from './waiting.ts';

const PARTS: Record<string, (h: Harness) => Promise<Figure[]>> = {
  speed,
  size,
  waiting,
  scale,
  pruning,
  deleting,
  memory,
  limits,
  real,
  crowded,
};

/** This one alone takes about as long as all the others. */
const ONLY_IF_NAMED = ['limits'];

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`Unknown part "${unknown}". Choose from: ${Object.keys(PARTS).join(', ')}`);
  process.exit(2);
}

const figures: Figure[] = [];
for (const [name, measure] of Object.entries(PARTS)) {
  if (named.length > 0 ? !named.includes(name) : ONLY_IF_NAMED.includes(name)) continue;
  console.error(`Measuring ${name}`);
  // A cluster for each part, so that none pays for what another has left.
  const sandbox = await startSandbox();
  const h = await createHarness(sandbox);
  try {
    figures.push(...(await measure(h)));
  } finally {
    await h.stop();
    await sandbox.stop();
  }
}

const cdk = JSON.parse(readFileSync(new URL('../../node_modules/aws-cdk-lib/package.json', import.meta.url), 'utf8'));
console.log("| Measure | cfn-kube | CDK's handler | Ratio | Target | Met |\n|---|---|---|---|---|---|");
for (const { what, ours, peer = '', ratio = '', target = '', met } of figures) {
  console.log(`| ${[what, ours, peer, ratio, target, met === undefined ? '' : met ? 'yes' : '**no**'].join(' | ')} |`);
}
const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`\nMeasured on ${hardware}, with Node ${process.versions.node} and aws-cdk-lib ${cdk.version}.`);
process.exitCode = figures.every(({ met }) => met !== false) ? 0 : 1;
