// Histories of manifests alone, or of releases alone, beside one foreign thing. They try the order of events.
import assert from 'node:assert/strict';
import { history, nextTemplate } from './history.ts';
import { INVALID_SERVICE, installByHand, objectFor, releaseProperties } from './objects.ts';

const mustFail = (template) => Object.values(template).some((things) => 'foreign' in things);
const labelled = (name, value) => objectFor(name, { value });

export const manifests = {
  history,
  async start({ h }, namespace) {
    await h.kube.call('POST', `/api/v1/namespaces/${namespace}/configmaps`, labelled('foreign', 'theirs'));
    return {
      next: (template, deployment, fresh) => nextTemplate(template, deployment, fresh, true),
      typeOf: () => 'Custom::KubeManifest',
      properties: (_id, things, isFailing) => ({
        Manifest: [
          ...Object.entries(things).map((thing) => labelled(...thing)),
          ...(isFailing ? [INVALID_SERVICE] : []),
        ],
      }),
      mustFail,
      ...observerOf(h, namespace, () => []),
    };
  },
};

export const releases = {
  history,
  async start(lane, namespace) {
    await installByHand(lane, namespace, 'foreign', [labelled('foreign', 'theirs')]);
    return {
      next: (template, deployment, fresh) => nextTemplate(template, deployment, fresh, false),
      typeOf: () => 'Custom::HelmRelease',
      properties(_id, things, isFailing) {
        const [[name, value]] = Object.entries(things);
        return releaseProperties(lane, name, [labelled(name, value), ...(isFailing ? [INVALID_SERVICE] : [])]);
      },
      mustFail,
      // A live release is entitled to Helm's records, and to our claims.
      ...observerOf(lane.h, namespace, (name) => (name === 'foreign' ? [name] : [name, `cfn-kube.release.${name}`])),
    };
  },
};

function observerOf(h, namespace, bookkeepingOf) {
  const list = async (plural) =>
    (await h.get(`/api/v1/namespaces/${namespace}/${plural}`)).items.map(({ metadata }) => metadata);
  /** What must still be there with the same UID: the foreign thing, volumes, and whatever stays declared. */
  const uids = new Map();
  /** Volumes that a rolled-back deployment made may be kept, or removed whole. */
  const tolerated = new Set();
  return {
    async check(template, attempted) {
      const declared = Object.assign({ foreign: 'theirs' }, ...Object.values(template));
      for (const name of Object.values(attempted).flatMap(Object.keys))
        if (name.startsWith('volume')) tolerated.add(name);
      // An update prunes what it drops, so its rollback can only make that anew.
      const attemptedNames = Object.values(attempted).flatMap(Object.keys);
      for (const [id, before] of Object.entries(template)) {
        if (!Object.keys(before).some((name) => attempted[id]?.[name])) continue;
        for (const name of Object.keys(before))
          if (!attemptedNames.includes(name) && !name.startsWith('volume')) uids.delete(name);
      }
      const [configMaps, volumes, secrets] = await Promise.all(
        ['configmaps', 'persistentvolumeclaims', 'secrets'].map(list),
      );
      const things = [...configMaps, ...volumes].filter(({ labels }) => labels?.value);

      const held = things.filter(({ name }) => name in declared || !tolerated.has(name));
      assert.deepEqual(Object.fromEntries(held.map(({ name, labels }) => [name, labels.value])), declared);
      for (const [name, uid] of uids) {
        if (!(name in declared) && !name.startsWith('volume')) uids.delete(name);
        else
          assert.equal(
            things.find((thing) => thing.name === name && !thing.deletionTimestamp)?.uid,
            uid,
            `${name} was deleted`,
          );
      }
      for (const { name, uid } of held) uids.set(name, uid);

      const inventories = configMaps.filter(({ labels }) => labels?.['cfn-kube.io/stack']);
      assert.equal(inventories.length, Object.keys(template).length, 'an inventory is missing or left over');
      const releaseNames = new Set(secrets.map(({ name, labels }) => labels?.name ?? name));
      assert.deepEqual(releaseNames, new Set(Object.keys(declared).flatMap(bookkeepingOf)));
    },
  };
}
