// Histories of manifests alone, or of releases alone, beside one foreign thing. They try the order of events.
import { history, nextTemplate } from './history.ts';
import { Invariant } from './invariant.ts';
import { installByHand, objectFor, objectsThatFail, releaseProperties } from './objects.ts';
import { readThings } from './observe.ts';

const foreign = { foreign: 'theirs' };
const mustFail = (things) => 'foreign' in things;
const labelled = (name, value) => objectFor(name, { value });
const objectsOf = (id, things, failure) => [
  ...Object.entries(things).map((thing) => labelled(...thing)),
  ...objectsThatFail(id, failure),
];

export const manifests = {
  history,
  async start(lane, namespace) {
    await lane.h.kube.call('POST', `/api/v1/namespaces/${namespace}/configmaps`, labelled('foreign', 'theirs'));
    const invariant = new Invariant(lane, { namespace, foreign, releasesOf: () => [] });
    return {
      next: (template, deployment, fresh) => nextTemplate(template, deployment, fresh, true),
      typeOf: () => 'Custom::KubeManifest',
      properties: (id, things, failure) => ({ Manifest: objectsOf(id, things, failure && 'refusal') }),
      mustFail,
      observe: async () => [...(await readThings(lane.h, namespace)).values()],
      check: (...ending) => invariant.check(...ending),
    };
  },
};

/** Each has one thing, whose name is the release's. */
export const releases = {
  history,
  async start(lane, namespace) {
    await installByHand(lane, namespace, 'foreign', [labelled('foreign', 'theirs')]);
    const releasesOf = (template) => Object.values(template).flatMap(Object.keys);
    const invariant = new Invariant(lane, { namespace, foreign, foreignReleases: ['foreign'], releasesOf });
    return {
      next: (template, deployment, fresh) => nextTemplate(template, deployment, fresh, false),
      typeOf: () => 'Custom::HelmRelease',
      properties(_id, things, failure) {
        const [name] = Object.keys(things);
        return releaseProperties(lane, name, objectsOf(name, things, failure));
      },
      mustFail,
      observe: async () => [...(await readThings(lane.h, namespace)).values()],
      check: (...ending) => invariant.check(...ending),
    };
  },
};
