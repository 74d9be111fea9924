// Histories of manifests and releases that hold what an application does: Jobs, StatefulSets, CRDs, hooks and secrets.
import { Invariant } from '../invariant.ts';
import { objectsThatFail, releaseProperties } from '../objects.ts';
import { readThings, watchJobs } from '../observe.ts';
import { history, isRelease, nextTemplate, releaseName } from './history.ts';
import { objectsOf } from './objects.ts';
import { Sources } from './sources.ts';

export const applications = {
  history,
  needsStatus: true,
  start(lane, namespace) {
    const [sources, versions, watching] = [new Sources(lane), {}, new AbortController()];
    const invariant = new Invariant(lane, {
      namespace,
      foreign: {},
      jobs: watchJobs(lane.h, namespace, watching.signal),
      releasesOf: (template) => Object.keys(template).filter(isRelease).map(releaseName),
    });
    return {
      next: (template, deployment, fresh) => nextTemplate(template, deployment, fresh, [...invariant.orphans]),
      typeOf: (id) => (isRelease(id) ? 'Custom::HelmRelease' : 'Custom::KubeManifest'),
      properties(id, things, failure) {
        // References are not resolved in a downloaded file.
        const isAtUrl = id.includes('AtUrl');
        const secrets = isAtUrl ? { storeSecret: (_name, value) => value } : sources;
        const objects = objectsOf(things, { namespace, versions, sources: secrets });
        objects.push(...objectsThatFail(isRelease(id) ? releaseName(id) : id, failure));
        const common = { Recreate: true, Wait: true, Adopt: id.includes('Adopting') };
        if (isRelease(id)) return { ...releaseProperties(lane, releaseName(id), objects), ...common };
        return { ...(isAtUrl ? sources.storeManifest(id, objects) : { Manifest: objects }), ...common };
      },
      mustFail: () => false,
      observe: async () => [...(await readThings(lane.h, namespace)).values()],
      disturb: (how) => sources.disturb(how),
      check: (...ending) => invariant.check(...ending),
      stop: () => watching.abort(),
    };
  },
};
