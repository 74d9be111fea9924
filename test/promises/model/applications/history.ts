// What a history of applications is made of. A logical id tells its type, its source and whether it adopts.
import * as fc from 'fast-check';
import { COURSE, choice, endingInDelete, sometimes } from '../history.ts';

/** A thing's name starts with its sort. `frozen` is an immutable ConfigMap, and `set` a StatefulSet with a volume. */
const SORTS = ['x', 'service', 'secret', 'job', 'job', 'set', 'crd', 'frozen'];

const deployment = (...changes) =>
  fc.record({
    change: fc.constantFrom(...changes),
    ...COURSE,
    taker: choice,
    type: fc.constantFrom('Manifest', 'ManifestAtUrl', 'Release'),
    sorts: fc.array(fc.constantFrom(...SORTS), { minLength: 2, maxLength: 3 }),
    ending: fc.constantFrom('commit', 'commit', 'commit', 'roll back', 'roll back', 'roll back', 'fail', 'cancel'),
    /** What becomes of every file, chart and secret between an Update and its rollback. */
    sources: fc.constantFrom('stay', 'change', 'vanish'),
    /** The resources that leave have `DeletionPolicy: Retain`. */
    retains: fc.boolean(),
    killAfter: sometimes(6, fc.integer({ min: 1, max: 12 })),
    duplicate: sometimes(6, fc.constantFrom('at once', 'after the answer')),
    replay: sometimes(6, fc.nat(50)),
  });

const CHANGES = ['create', 'edit', 'edit', 'add', 'drop', 'swap', 'move', 'move', 'rename', 'remove', 'inherit'];

export const history = fc
  .tuple(deployment('create'), fc.array(deployment(...CHANGES), { minLength: 2, maxLength: 4 }))
  // A creation that rolls back leaves nothing for the rest to work on.
  .map(([first, rest]) => endingInDelete([first.rollback === 'off' ? first : { ...first, ending: 'commit' }, ...rest]));

export const isRelease = (id) => id.startsWith('Release');
export const sortOf = (name) => /^[a-z]+/.exec(name)[0];
/** A release keeps its name when its logical id changes. */
export const releaseName = (id) => `release${/\d+/.exec(id)}`;

const isPlain = (name) => ['x', 'service', 'secret'].includes(sortOf(name));

/** `orphans` are the things that a resource has left under Retain. */
export function nextTemplate(template, deployment, fresh, orphans) {
  const { change, resource, thing, type, sorts } = deployment;
  if (change === 'delete stack') return {};
  const next = structuredClone(template);
  const ids = Object.keys(next);
  const id = ids[resource % ids.length];
  const made = (...sorts) => Object.fromEntries(sorts.map((sort) => [fresh(sort), fresh('v')]));

  const orphan = orphans.filter(isPlain).at(thing % 2 ? 0 : -1);
  if (change === 'inherit' && orphan)
    return { ...next, [fresh('ManifestAdopting')]: { ...made('x'), [orphan]: fresh('v') } };
  if (!id || change === 'create') {
    return { ...next, [fresh(type)]: made(...sorts, ...(type === 'Release' && thing % 2 ? ['hook'] : [])) };
  }

  const things = next[id];
  const names = Object.keys(things).filter((name) => sortOf(name) !== 'hook');
  const name = names[thing % names.length];
  if (change === 'remove' || change === 'inherit') delete next[id];
  else if (change === 'add') Object.assign(things, made(sorts[0]));
  else if (change === 'rename') {
    next[fresh(`${id}As`)] = { ...things, [name]: fresh('v') };
    delete next[id];
  } else if (change === 'swap') {
    Object.assign(things, made(sortOf(name)));
    delete things[name];
  } else if (change === 'edit' || names.length === 1) things[name] = fresh('v');
  else {
    const taker = change === 'move' && takerOf(ids, id, name, deployment, fresh);
    if (taker) next[taker] = { ...next[taker], [name]: things[name] };
    delete things[name];
  }
  return next;
}

/** No release takes another's object, and a manifest needs `Adopt` for one. */
function takerOf(ids, giver, name, { taker, isSettled }, fresh) {
  const mayChangeType = isSettled && isPlain(name);
  if (isRelease(giver)) return mayChangeType && fresh('ManifestAdopting');
  const others = ids.filter((id) => id !== giver && (mayChangeType || !isRelease(id)));
  return others[taker % others.length] ?? fresh('Manifest');
}
