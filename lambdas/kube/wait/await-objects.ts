import pMap from 'p-map';
import { NotYet } from '../../runtime/clock.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Scope } from '../../runtime/resource.ts';
import { Poller } from '../client/read-many.ts';
import { type ClusterReader, groupKind, type KubeObject, keyOf, labelOf, type ObjectRef, refOf } from '../object.ts';
import { diagnose } from '../readiness/diagnosis.ts';
import { WAIT_ANNOTATION } from '../readiness/rules.ts';
import type { Waits } from './expectations.ts';
import { SurroundingsReader } from './surroundings.ts';
import { Watch } from './watch.ts';

export { compileWaits, type Waits } from './expectations.ts';

const OTHERS_NAMED = 4;

export interface WaitInput {
  ready: ObjectRef[];
  waits?: Waits;
  /** Fresh copies, which spare the first read. */
  known?: KubeObject[];
  /** Jobs with `ttlSecondsAfterFinished`, for which vanishing means that they have ended. */
  selfDeleting?: { ref: ObjectRef; uid?: string }[];
}

export interface WaitResult {
  attributes: Record<string, string>;
  noEcho: boolean;
}

/** Waits until the objects are ready and every expectation is met. A terminal state fails at once. */
export async function awaitObjects(scope: Scope, reader: ClusterReader, input: WaitInput): Promise<WaitResult> {
  const watches = watchesFor(input);
  let pending = watches;
  let known = new Map(input.known?.map((object) => [keyOf(refOf(object)), object]));
  const poller = new Poller(reader);
  await scope.clock.until(async () => {
    await observe(reader, poller, new SurroundingsReader(reader, !scope.clock.isPastDeadline), pending, known);
    known = new Map();
    pending = pending.filter(({ readiness }) => readiness.state !== 'ready');
    const broken = pending.find(({ readiness }) => readiness.state === 'failed');
    if (broken) throw new Failure(`${labelOf(broken.ref)} failed${await explain(reader, broken)}`);
    const [first, ...others] = pending;
    if (!first) return undefined;
    return new NotYet(
      `${labelOf(first.ref)} ${first.complaint}`,
      async () => `${await explain(reader, first)}${remedyFor(first)}${await explainOthers(reader, others)}`,
    );
  });
  return readAttributes(scope, watches);
}

function watchesFor({ ready, waits = [], selfDeleting = [] }: WaitInput): Watch[] {
  const watches = new Map<string, Watch>();
  const watchOf = (ref: ObjectRef): Watch => {
    const watch = watches.get(keyOf(ref)) ?? new Watch(ref);
    watches.set(keyOf(ref), watch);
    return watch;
  };
  for (const ref of ready) watchOf(ref).mustBeReady = true;
  for (const expectation of waits) watchOf(expectation.ref).expectations.push(expectation);
  for (const { ref, uid } of selfDeleting) if (watches.has(keyOf(ref))) watchOf(ref).selfDeleting = { uid };
  return [...watches.values()];
}

async function observe(
  reader: ClusterReader,
  poller: Poller,
  surroundings: SurroundingsReader,
  watches: Watch[],
  known: Map<string, KubeObject>,
): Promise<void> {
  const unknown = watches.map(({ ref }) => ref).filter((ref) => !known.has(keyOf(ref)));
  const read = await poller.poll(unknown);
  await pMap(
    watches.filter(({ ref }) => known.has(keyOf(ref)) || read.has(keyOf(ref))),
    async (watch) => {
      const object = known.get(keyOf(watch.ref)) ?? read.get(keyOf(watch.ref));
      await watch.observe(reader, object, watch.mustBeReady ? await surroundings.of(object) : {});
    },
    { concurrency: 8 },
  );
}

async function explain(reader: ClusterReader, { readiness, object }: Watch): Promise<string> {
  const reason = readiness.state === 'ready' ? '' : readiness.reason;
  const finding = object ? await diagnose(reader, object) : '';
  return (reason ? ` (${reason})` : '') + (reason.includes(finding) ? '' : `: ${finding}`);
}

function remedyFor({ isUnready, object }: Watch): string {
  if (!isUnready || !object) return '';
  return `. Mend that or raise TimeoutMinutes; to go on without waiting for it, annotate it ${WAIT_ANNOTATION}: "false"`;
}

/** The first object that waits is often only a victim of a later one. */
async function explainOthers(reader: ClusterReader, others: Watch[]): Promise<string> {
  const named = await pMap(
    others.slice(0, OTHERS_NAMED),
    async (watch) => `. ${labelOf(watch.ref)} ${watch.complaint}${await explain(reader, watch)}`,
  );
  return named.join('') + (others.length > OTHERS_NAMED ? `. ${others.length - OTHERS_NAMED} more are waiting` : '');
}

function readAttributes({ redactor }: Scope, watches: Watch[]): WaitResult {
  const values: [name: string, value: string][] = [];
  let noEcho = false;
  for (const { object, expectations } of watches) {
    for (const { attribute } of expectations) {
      if (!attribute || !object) continue;
      const value = attribute.path.print(object);
      if (groupKind(object) === 'Secret' || redactor.reveals(value)) noEcho = true;
      values.push([attribute.name, value]);
    }
  }
  return { attributes: Object.fromEntries(values), noEcho };
}
