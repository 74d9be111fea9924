// What must hold after every deployment among neighbours.
import assert from 'node:assert/strict';
import { isVolume } from '../objects.ts';
import { adopts } from './history.ts';

const namesIn = (template) => Object.values(template).flatMap(Object.keys);
const keysOf = ({ metadata, data }) => Object.keys({ ...metadata.labels, ...data });
const valuesOf = (object) => keysOf(object).filter((key) => /^(v\d+|theirs)$/.test(key));

/** All that a user would call the object's content. Kubernetes notes its own progress on a volume claim. */
function contentOf({ metadata: { labels, annotations = {}, ownerReferences }, data }) {
  const written = Object.entries(annotations).filter(([key]) => !key.includes('kubernetes.io/'));
  return JSON.stringify({ labels, annotations: Object.fromEntries(written), ownerReferences, data });
}

export function invariantOf(cluster, outsider) {
  /** The cluster and the template after the last deployment. */
  let [before, standing] = [new Map(), {}];

  return async (template, _attempted, { ended }) => {
    const isCommitted = ended === 'committed';
    const live = await cluster.survivors();
    const uidOf = (name, objects = live) => objects.get(name)?.metadata.uid;
    const declared = Object.assign({}, ...Object.values(template));
    const adopted = Object.entries(template).flatMap(([id, things]) => (adopts(id, things) ? Object.keys(things) : []));

    // No UID that is foreign or holds data ever disappears. Only a rollback may remove a claim that it has just made.
    for (const [name, { metadata }] of [...outsider.made, ...[...before].filter(([name]) => isVolume(name))]) {
      assert.equal(uidOf(name), metadata.uid, `${name} was deleted`);
    }

    // What is foreign has the content that it had, unless the template that now stands says to adopt it.
    for (const [name, asMade] of outsider.made) {
      const [had, has] = [uidOf(name, before) === uidOf(name) ? before.get(name) : asMade, live.get(name)];
      if (adopted.includes(name)) continue;
      // One that was adopted and is now let go loses our marks.
      const read = isCommitted && namesIn(standing).includes(name) ? (object) => valuesOf(object).join() : contentOf;
      assert.equal(read(has), read(had), `${name} is foreign, and went from ${read(had)} to ${read(has)}`);
    }

    // What the template declares is there, with nothing of another writer's, and is not made anew without need.
    for (const [name, value] of Object.entries(declared).filter(([name]) => !outsider.remade.has(name))) {
      assert.ok(live.has(name), `${name} is missing`);
      const values = valuesOf(live.get(name)).filter((key) => key !== 'theirs');
      assert.deepEqual(values, [value], `${name} has ${values}, not ${value}`);
      if (before.has(name)) assert.equal(uidOf(name), uidOf(name, before), `${name} was made anew`);
    }

    // Keeping everything would be safe, and wrong.
    const isOurs = (name) => /^(x|space)\d/.test(name) && !outsider.made.has(name);
    const left = [...live.keys()].filter(
      (name) => isOurs(name) && !(name in declared) && !outsider.loadBearing.has(name),
    );
    assert.deepEqual(left, [], `${left} was left behind`);
    [before, standing] = [live, template];
  };
}
