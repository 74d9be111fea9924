// Histories in a cluster that others use. They adopt, convert between manifest and release, nest, and fail in a sibling.
import { objectsThatFail, releaseProperties } from '../objects.ts';
import { Cluster } from './cluster.ts';
import { adopts, history, isNamespace, isRelease, nextTemplate, releaseName } from './history.ts';
import { invariantOf } from './invariant.ts';
import { Outsider } from './outsider.ts';

export const neighbours = {
  history,
  needsStatus: true,
  async start(lane, namespace) {
    const cluster = new Cluster(lane.h, namespace);
    const outsider = new Outsider(lane, cluster);
    return {
      outsider,
      async next(template, deployment, fresh) {
        const next = nextTemplate(template, deployment, fresh);
        for (const name of Object.values(next).flatMap(Object.keys)) if (isNamespace(name)) cluster.spaces.add(name);
        await outsider.prepare(next, deployment.acts);
        return next;
      },
      typeOf: (id) => (isRelease(id) ? 'Custom::HelmRelease' : 'Custom::KubeManifest'),
      properties(id, things, failure) {
        const objects = Object.entries(things).flatMap((thing) => cluster.objectsFor(...thing));
        objects.push(...objectsThatFail(id, failure));
        const content = isRelease(id) ? releaseProperties(lane, releaseName(id), objects) : { Manifest: objects };
        return { ...content, Adopt: adopts(id, things) };
      },
      mustFail: () => false,
      mayRefuse: (things, reason) =>
        /Adopt/.test(reason) && Object.keys(things).some((name) => outsider.remade.has(name)),
      check: invariantOf(cluster, outsider),
    };
  },
};
