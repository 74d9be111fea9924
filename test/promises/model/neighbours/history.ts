// What a history among neighbours is made of. A logical id tells its type, its stack and whether it adopts.
import * as fc from 'fast-check';
import { COURSE, choice, sometimes } from '../history.ts';
import { isVolume } from '../objects.ts';
import { isNested } from '../stack-status.ts';

const rarely = (arbitrary) => sometimes(8, arbitrary);

const act = fc.record({
  what: fc.constantFrom('move in', 'move in', 'remake', 'hang a claim'),
  target: choice,
  /** Before which event of the deployment. The first is the time between deployments. */
  event: fc.constantFrom(0, 0, 1, 1, 2),
  /** Or while that event's request makes this write. */
  write: fc.option(fc.integer({ min: 1, max: 3 }), { nil: undefined, freq: 2 }),
});

const deployment = (...changes) =>
  fc.record({
    change: fc.constantFrom(...changes),
    resource: choice,
    thing: choice,
    type: fc.constantFrom('Manifest', 'Manifest', 'Manifest', 'Release'),
    stack: fc.constantFrom('', '', 'Nested'),
    /** `roll back`: this resource succeeds, and then a sibling fails. */
    ending: fc.constantFrom('commit', 'commit', 'commit', 'commit', 'roll back', 'roll back', 'fail', 'cancel'),
    undo: COURSE.undo,
    prunesFirst: COURSE.prunesFirst,
    cancelAfter: COURSE.cancelAfter,
    killAfter: rarely(fc.integer({ min: 1, max: 9 })),
    duplicate: rarely(fc.constantFrom('at once', 'after the answer')),
    replay: rarely(fc.nat(50)),
    acts: fc.array(act, { maxLength: 2 }),
  });

const CHANGES = ['create', 'edit', 'add', 'drop', 'remove', 'adopt', 'adopt', 'adopt a release', 'convert', 'nest'];

export const history = fc
  .tuple(
    deployment('create'),
    fc.array(deployment(...CHANGES), { minLength: 1, maxLength: 4 }),
    deployment('delete stack'),
  )
  .map(([first, rest, last]) => [first, ...rest, { ...last, ending: 'commit' }]);

export const isRelease = (id) => id.includes('Release');
export const isHandMade = (id) => id.includes('HandMade');
export const isNamespace = (name) => name.startsWith('space');
export const isTheirs = (name) => name.startsWith('theirs');
export const adopts = (id, things) => /Adopting|HandMade/.test(id) || Object.keys(things).some(isTheirs);
/** A release keeps its name when it moves into a nested stack. */
export const releaseName = (id) => `release${/\d+/.exec(id)}`;

/** Names that start with `theirs` are made by hand before the deployment that adopts them. */
export function nextTemplate(template, { change, resource, thing, type, stack }, fresh) {
  if (change === 'delete stack') return {};
  const next = structuredClone(template);
  const ids = Object.keys(next);
  const id = ids[resource % ids.length];
  const made = (...kinds) => Object.fromEntries(kinds.map((kind) => [fresh(kind), fresh('v')]));
  const extra = ['x', 'volume', 'space'][thing % 3];
  const theirs = thing % 4 === 0 ? 'theirs-volume' : 'theirs';

  if (change === 'adopt a release') return { ...next, [`${fresh(`${stack}Release`)}HandMade`]: made('theirs') };
  if (change === 'adopt' && (!id || isHandMade(id) || resource % 2)) {
    return { ...next, [fresh(stack + type)]: made('x', theirs) };
  }
  if (!id || change === 'create') return { ...next, [fresh(stack + type)]: made('x', extra) };

  const things = next[id];
  const names = Object.keys(things);
  const name = names[thing % names.length];
  const moveTo = (newId) => {
    delete next[id];
    next[newId] = { ...things, [name]: fresh('v') };
  };
  // What the chart of an adopted release drops is deleted, and rightly so. Such a release therefore keeps its objects.
  if (change === 'remove') delete next[id];
  else if (isHandMade(id)) things[name] = fresh('v');
  else if (change === 'convert') moveTo(`${fresh(stack + (isRelease(id) ? 'Manifest' : 'Release'))}Adopting`);
  else if (change === 'nest' && !isNested(id)) moveTo(`Nested${id.replace('Adopting', '')}Adopting`);
  else if (change === 'adopt') Object.assign(things, made(theirs));
  else if (change === 'add') Object.assign(things, made(extra));
  else if (change === 'drop' && names.length > 1) delete things[name];
  else things[name] = fresh('v');
  return next;
}

export const isConfigMap = (name) => !isNamespace(name) && !isVolume(name);
