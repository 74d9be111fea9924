// What a history is made of. Numbers choose among whatever exists when their turn comes.
import * as fc from 'fast-check';

export const choice = fc.nat(11);

const deployment = fc.record({
  change: fc.constantFrom(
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
  ),
  resource: choice,
  thing: choice,
  /** `fail`: the resource itself fails halfway. `roll back`: another resource fails afterwards. */
  ending: fc.constantFrom('commit', 'commit', 'commit', 'fail', 'roll back', 'cancel', 'overtake'),
  /** What CloudFormation does when a replacement rolls back is not documented, so all three are played. */
  undo: fc.constantFrom('delete only', 'reverse with the new id', 'reverse with the old id'),
  /** How many writes a cancelled request makes before its rollback starts. */
  cancelAfter: fc.nat(4),
  killAfter: fc.option(fc.integer({ min: 1, max: 9 }), { nil: undefined, freq: 2 }),
  duplicate: fc.constantFrom(undefined, undefined, 'at once', 'after the answer'),
  /** An event from earlier in the history comes again. */
  replay: fc.option(fc.nat(50), { nil: undefined, freq: 2 }),
});

/** It makes a stack first, and deletes it last. */
export const history = fc
  .array(deployment, { minLength: 2, maxLength: 5 })
  .map((deployments) => [
    { change: 'create', resource: 0, ending: 'commit' },
    ...deployments,
    { ...deployments[0], change: 'delete stack', ending: 'commit' },
  ]);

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
