// What a history is made of. Numbers choose among whatever exists when their turn comes.
import * as fc from 'fast-check';

export const choice = fc.nat(11);

/** Undefined, but for one time in `outOf`. */
export const sometimes = (outOf, arbitrary) =>
  fc.oneof({ weight: outOf - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });

/** How one deployment goes, whatever it changes. Where AWS does not document what it does, each candidate is played. */
export const COURSE = {
  resource: choice,
  thing: choice,
  /** `fail`: the resource itself fails. `roll back`: another resource fails afterwards. */
  ending: fc.constantFrom('commit', 'commit', 'commit', 'fail', 'roll back', 'cancel', 'overtake'),
  /** A refusal stops a release before its first write, and a Job fails after the last. */
  failure: fc.constantFrom('refusal', 'job'),
  rollback: fc.constantFrom('on', 'on', 'on', 'off', 'off', 'skipped'),
  /** The two sides of a move, as a `DependsOn` orders them. */
  order: fc.constantFrom('taker first', 'giver first'),
  undoOrder: fc.constantFrom('reversed', 'the same'),
  /** The events that roll a replacement back. */
  undo: fc.constantFrom('delete only', 'reverse with the new id', 'reverse with the old id'),
  /** After a failure with rollback off: the template that comes next, and what CloudFormation compares it with. */
  mends: fc.constantFrom('nothing', 'the failed template', 'the old template', 'by a revert'),
  retry: fc.constantFrom('from the last success', 'from the failure'),
  /** Whether the prune is over before CloudFormation's clean-up begins. */
  prunesFirst: fc.boolean(),
  follower: sometimes(4, fc.constantFrom('dies', 'dies', 'dies once')),
  /** How many writes a cancelled request makes before its rollback starts. */
  cancelAfter: fc.nat(4),
  killAfter: sometimes(2, fc.integer({ min: 1, max: 9 })),
  duplicate: sometimes(2, fc.constantFrom('at once', 'after the answer')),
  /** An event from earlier in the history comes again. */
  replay: sometimes(2, fc.nat(50)),
};

/** With a dead follower and a skipped rollback, nothing would tell the provider that there was a rollback. */
export function endingInDelete(deployments) {
  const skips = deployments.some(({ rollback }) => rollback === 'skipped');
  const last = { ...deployments.at(-1), change: 'delete stack', ending: 'commit', follower: undefined, retains: false };
  return [...deployments.map((deployment) => (skips ? { ...deployment, follower: undefined } : deployment)), last];
}

const change = fc.constantFrom(
  'create',
  'edit',
  'add',
  'drop',
  'replace',
  'rename',
  'rename and edit',
  'move',
  'remove',
  'collide',
  'add volume',
);

/** It makes a stack first, and deletes it last. */
export const history = fc
  .array(fc.record({ change, ...COURSE }), { minLength: 2, maxLength: 5 })
  .map((deployments) => endingInDelete([{ change: 'create', resource: 0, ending: 'commit' }, ...deployments]));

/** A template maps logical ids to the things that they hold, as `{name: value}`. */
export function nextTemplate(template, { change, resource, thing }, fresh, holdsMany) {
  if (change === 'delete stack') return {};
  const next = structuredClone(template);
  const ids = Object.keys(next);
  const id = ids[resource % ids.length];
  if (!id || change === 'create') return { ...next, [fresh('R')]: { [fresh('x')]: fresh('v') } };
  const names = Object.keys(next[id]);
  const name = names[thing % names.length];
  const other = ids[(resource + 1) % ids.length];

  if (change === 'collide')
    return thing % 2 ? { ...next, [fresh('R')]: { foreign: 'ours' } } : { ...next, [id]: { foreign: 'ours' } };
  if (change === 'remove') delete next[id];
  else if (change === 'replace') next[id] = { [fresh('x')]: fresh('v') };
  else if (change.startsWith('rename')) {
    next[fresh('R')] = change === 'rename' ? next[id] : { ...next[id], [name]: fresh('v') };
    delete next[id];
  } else if (change === 'edit' || !holdsMany) next[id][name] = fresh('v');
  else if (change === 'add volume') next[id][fresh('volume')] = fresh('v');
  else if (change === 'add' || names.length === 1) next[id][fresh('x')] = fresh('v');
  else {
    if (change === 'move') {
      const taker = other === id ? fresh('R') : other;
      next[taker] = { ...next[taker], [name]: next[id][name] };
    }
    delete next[id][name];
  }
  return next;
}
