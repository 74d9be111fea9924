// General rules for operators' objects. Each looks for a sign that the object is not ready; with no sign, it is.
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '../../contract/json.ts';
import { mapsAt, numberAt, textAt, valueAt } from '../fields.ts';
import type { KubeObject } from '../object.ts';
import { type Condition, conditionIs, conditionsOf, describeCondition, needsConditions } from './conditions.ts';
import type { ExpectedStatus } from './expected-status.ts';
import { failed, READY, type Readiness, waiting } from './readiness.ts';
import { SUMMARY_CONDITION, toneOf } from './wording.ts';

const PHASE_FIELD = /(phase|state|status|health|stage|compliant)$/i;
/** Maps within a status that hold a phase in their turn, such as `jobStatus`. */
const PHASE_HOLDER = /(status(es)?|state|health|result)$/i;
const HISTORY = /^(last|previous|desired|target)/i;
/** Kinds that run once and end, so that "running" is not their goal. */
const ONE_OFF = /(?<!Cron|Session|Scaled|Scheduled|Streaming)(Job|Run|Backup|Restore|Workflow|Snapshot|Experiment)$/;
const END_TIMES = ['completionTime', 'completionTimestamp', 'finishedAt'];
/** Conditions that count even beside `Ready=True`. */
const OVERRIDES_READY = /^(Degraded=True|Fallback=True|Synced=False)$/;

export function customObject(object: KubeObject, expected: ExpectedStatus): Readiness {
  const saysReady = conditionIs(object, 'Ready', 'True') !== undefined;
  const sign = conditionSign(object) ?? phaseSign(object, saysReady) ?? partSign(object);
  if (sign && hasEndedBadly(object)) return failed(sign);
  const otherSign = sign ?? (saysReady ? undefined : (flagSign(object) ?? replicaSign(object) ?? countSign(object)));
  if (otherSign) return waiting(otherSign);
  const missing = expected.fields.find((path) => isEmpty(valueAt(object, path)));
  if (missing) return waiting(`no ${missing} yet; check that its controller runs`);
  return saysReady ? READY : needsConditions(object, expected.conditions);
}

/** Most operators retry whatever they call a failure. One that has written down the end of a run does not. */
function hasEndedBadly(object: KubeObject): boolean {
  const hasEnded = isOneOff(object) && END_TIMES.some((name) => textAt(object, `status.${name}`));
  const hasFailed =
    /^(failed|error)$/i.test(textAt(object, 'status.phase') || textAt(object, 'status.state')) ||
    (conditionIs(object, 'Failed', 'True') ?? conditionIs(object, 'Succeeded', 'False')) !== undefined;
  return hasEnded && hasFailed;
}

function isOneOff(object: KubeObject): boolean {
  return ONE_OFF.test(object.kind) && valueAt(object, 'spec.schedule') === undefined;
}

function conditionSign(object: KubeObject, all = conditionsOf(object)): string | undefined {
  // Some controllers append to the list, so the last of each type stands.
  const conditions = [...new Map(all.map((found) => [found.type, found])).values()];
  const ready = conditions.find(({ type }) => type === 'Ready');
  const isSummary = ({ type }: Condition): boolean =>
    SUMMARY_CONDITION.test(type) || (/^Completed?$/.test(type) && isOneOff(object));
  // The broadest conditions that it has decide. The others may be about optional parts.
  const deciding = ready
    ? [ready]
    : conditions.filter(conditions.some(isSummary) ? isSummary : ({ type }) => isGoal(type));
  const unmet = deciding.find(({ status, isStale }) => isStale || status.toLowerCase() !== 'true');
  if (unmet) return unmet.isStale ? `${unmet.type} is not updated for the latest change` : describeCondition(unmet);
  const trouble = conditions.find(
    (found) => !found.isStale && (ready ? OVERRIDES_READY.test(`${found.type}=${found.status}`) : isTrouble(found)),
  );
  return trouble && describeCondition(trouble);
}

/** What has no end, such as a schedule, is never complete. */
function isGoal(type: string): boolean {
  return toneOf(type) === 'good' && !/^Completed?$/.test(type);
}

function isTrouble({ type, status, reason }: Condition): boolean {
  const tone = toneOf(type);
  if (status === 'False')
    return tone !== 'bad' && toneOf(reason) === 'bad' && (tone === 'busy' || /fail|err/i.test(reason));
  if (status !== 'True') return false;
  // A Deployment stays `Progressing` once it is done, and operators copy that.
  return tone === 'bad' || (tone === 'busy' && !/available|complete|succe|finished/i.test(reason));
}

/** The Gateway API, and the policies that follow it, give conditions for each listener, parent or ancestor. */
function partSign(object: KubeObject): string | undefined {
  const isNamed = ({ parentRef }: JsonObject): boolean =>
    mapsAt(object, 'spec.parentRefs').some((named) =>
      ['name', 'sectionName'].every((key) => named[key] === valueAt(parentRef, key)),
    );
  const parents = mapsAt(object, 'status.parents');
  // A controller may leave its entry behind when the route no longer names its Gateway.
  const current = parents.some(isNamed) ? parents.filter(isNamed) : parents;
  for (const part of [...mapsAt(object, 'status.listeners'), ...mapsAt(object, 'status.ancestors'), ...current]) {
    if (!Array.isArray(part.conditions)) continue;
    const conditions = conditionsOf({ ...object, status: part });
    const sign = conditions.length > 0 ? conditionSign(object, conditions) : 'no condition yet';
    const name = textAt(part, 'name') || textAt(part, 'parentRef.name') || textAt(part, 'ancestorRef.name');
    if (sign) return `${name}: ${sign}`;
  }
  return undefined;
}

function phaseSign(object: KubeObject, saysReady: boolean): string | undefined {
  const phases = saysReady ? [['phase', textAt(object, 'status.phase')]] : phasesIn(object.status);
  const isUnready = (phase = ''): boolean =>
    ['bad', 'busy'].includes(toneOf(phase) ?? '') ||
    /^warning$/i.test(phase) ||
    (!saysReady && isOneOff(object) && /^running$/i.test(phase));
  const found = phases.find(([, phase]) => isUnready(phase));
  const message = textAt(object, 'status.message') || textAt(object, 'status.reason');
  return found && [found.join(' '), message].filter(Boolean).join(': ');
}

/** `statuses` maps each reporter's name to a status of its own. */
function phasesIn(status: Json | undefined, parent = ''): [path: string, phase: string][] {
  if (!isJsonObject(status)) return [];
  return Object.entries(status).flatMap(([key, value]): [string, string][] => {
    if (HISTORY.test(key)) return [];
    if (typeof value === 'string') return PHASE_FIELD.test(key) ? [[parent + key, value]] : [];
    const descends = parent ? parent === 'statuses.' : PHASE_HOLDER.test(key);
    return descends ? phasesIn(value, `${parent}${key}.`) : [];
  });
}

function flagSign({ status }: KubeObject): string | undefined {
  const error = ['error', 'error.message', 'errorMessage', 'errMsg', 'failureMessage']
    .map((path) => textAt(status, path))
    .find(Boolean);
  const flag = ['ready', 'readyToUse', 'healthy', 'available'].find(
    (name) => String(valueAt(status, name)) === 'false',
  );
  return [flag && `${flag} is false`, error].filter(Boolean).join(': ') || undefined;
}

/** Only counts that are there are judged: a kind may not keep the others at all. */
function replicaSign(object: KubeObject): string | undefined {
  const first = (...paths: string[]): number | undefined =>
    paths.map((path) => valueAt(object, path)).find((value) => typeof value === 'number');
  const wanted =
    first('status.desiredReplicas', 'status.desiredNumberScheduled', 'spec.replicas', 'status.replicas') ?? 0;
  const isHeldBack = /partition|OnDelete/.test(stringifyJson(valueAt(object, 'spec.updateStrategy') ?? ''));
  const counts = {
    available: first('status.availableReplicas', 'status.numberAvailable'),
    ready: first('status.readyReplicas', 'status.numberReady'),
    updated: isHeldBack ? undefined : first('status.updatedReplicas', 'status.updatedNumberScheduled'),
  };
  const short = Object.entries(counts).find(([, count = wanted]) => count < wanted);
  if (short) return `${short[1]}/${wanted} ${short[0]}`;
  const unavailable = numberAt(object, 'status.unavailableReplicas');
  if (unavailable > 0) return `${unavailable} unavailable`;
  const old = numberAt(object, 'status.replicas') - (counts.updated ?? Infinity);
  return old > 0 ? `${old} old still running` : undefined;
}

/** Such as `availableNodes` beside `expectedNodes`, `readyInstances` beside `instances`, or `ready: 1/3`. */
function countSign({ status }: KubeObject): string | undefined {
  const [, ready, all] = /^(\d+)\/(\d+)$/.exec(textAt(status, 'ready')) ?? [];
  if (Number(ready) < Number(all)) return `${ready}/${all} ready`;
  for (const [key, count] of Object.entries(isJsonObject(status) ? status : {})) {
    const [, noun] = /^(?:ready|available)(?!Replicas)([A-Z]\w*)$/.exec(key) ?? [];
    if (!noun) continue;
    const totals = [`expected${noun}`, `desired${noun}`, noun.toLowerCase()];
    const wanted = Math.max(0, ...totals.map((name) => numberAt(status, name)));
    if (typeof count === 'number' && count < wanted) return `${count}/${wanted} ${key}`;
  }
  return undefined;
}

function isEmpty(value: Json | undefined): boolean {
  return (
    value === undefined ||
    value === null ||
    value === '' ||
    (typeof value === 'object' && Object.keys(value).length === 0)
  );
}
