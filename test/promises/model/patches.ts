// Histories of patches. They lie on two foreign objects, and overlap in three labels, of which one was there before.
import assert from 'node:assert/strict';
import { history, nextTemplate } from './history.ts';
import { isJournal } from './observe.ts';

const TARGETS = ['even', 'odd'];
const ORIGINAL = { k0: 'theirs', untouched: 'theirs' };

/** A thing is one label of one target. */
function placeOf(name) {
  const number = Number(/\d*$/.exec(name)[0]);
  return { target: TARGETS[number % 2], key: `k${number % 3}` };
}

export const patches = {
  history,
  async start(lane, namespace) {
    const { h } = lane;
    const configMaps = `/api/v1/namespaces/${namespace}/configmaps`;
    for (const name of TARGETS) await h.kube.call('POST', configMaps, { metadata: { name, labels: ORIGINAL } });
    let before = [];
    return {
      next: (template, deployment, fresh) => nextTemplate(template, deployment, fresh, false),
      typeOf: () => 'Custom::KubePatch',
      properties(_id, things, failure) {
        const [[name, value]] = Object.entries(things);
        const { target, key } = placeOf(name);
        const labels = { [key]: failure ? 'not a label' : value };
        return { Name: `configmap/${target}`, Patch: { metadata: { labels } } };
      },
      // Every target is foreign, so a patch collides with nothing.
      mustFail: () => false,
      /** Of two patches of one label, the lower one has truly drifted. */
      contradictsItself(template) {
        const places = Object.values(template)
          .flatMap(Object.keys)
          .map((name) => JSON.stringify(placeOf(name)));
        return new Set(places).size < places.length;
      },
      observe: () => Promise.all(TARGETS.map((name) => h.get(`${configMaps}/${name}`))),
      async check(template, _attempted, { ended, isSettled }) {
        const had = before;
        before = await Promise.all(TARGETS.map(async (name) => (await h.get(`${configMaps}/${name}`)).metadata.labels));
        if (ended === 'rolled back' && lane.mayDescribeStacks)
          assert.deepEqual(before, had, `the rollback left ${JSON.stringify(before)}, not ${JSON.stringify(had)}`);
        if (!isSettled) return;
        const declared = Object.values(template)
          .flatMap(Object.entries)
          .map(([name, value]) => ({ ...placeOf(name), value }));
        for (const target of TARGETS) {
          const { labels } = (await h.get(`${configMaps}/${target}`)).metadata;
          const lying = declared.filter((patch) => patch.target === target);
          // Of two patches of one label, either may be on top.
          const winners = lying.toSorted((a, b) => (a.value === labels[a.key]) - (b.value === labels[b.key]));
          const expected = { ...ORIGINAL, ...Object.fromEntries(winners.map(({ key, value }) => [key, value])) };
          assert.deepEqual(
            labels,
            expected,
            `${target} has ${JSON.stringify(labels)}, not ${JSON.stringify(expected)}`,
          );
        }
        const { items } = await h.get(`/api/v1/namespaces/${namespace}/secrets`);
        const patched = new Set(declared.map(({ target }) => target));
        const records = items.filter((secret) => patched.size === 0 || !isJournal(secret));
        assert.equal(records.length, patched.size, 'a patch record is missing or left over');
      },
    };
  },
};
