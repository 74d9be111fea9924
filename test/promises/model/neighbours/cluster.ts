// Where the things of one history live, and what the cluster holds of them.
import { isVolume, objectFor } from '../objects.ts';
import { isNamespace } from './history.ts';

export class Cluster {
  /** The names of all the Namespaces that a template has had. */
  spaces = new Set();

  /** Things live in `home`, which is not the stack's. A thing that is a Namespace has `home` before its name. */
  constructor(h, home) {
    this.h = h;
    this.home = home;
  }

  /** Each value is a key of its own, so that what an earlier writer left behind shows. */
  objectsFor(name, value) {
    const labels = { [value]: 'set' };
    if (!isNamespace(name)) return [objectFor(name, labels)];
    const namespace = `${this.home}-${name}`;
    return [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `in-${name}`, namespace } },
    ];
  }

  collectionOf(name, namespace = this.home) {
    return `/api/v1/namespaces/${namespace}/${isVolume(name) ? 'persistentvolumeclaims' : 'configmaps'}`;
  }

  /** By name. Whatever is bound to go is left out: it is being deleted, or its namespace or its owner is. */
  async survivors() {
    const found = new Map();
    const readIn = async (namespace) => {
      const lists = await Promise.all(['x', 'volume'].map((kind) => this.h.get(this.collectionOf(kind, namespace))));
      for (const object of lists.flatMap(({ items }) => items)) found.set(object.metadata.name, object);
    };
    const readSpace = async (name) => {
      const space = await this.h.get(`/api/v1/namespaces/${this.home}-${name}`);
      if (!space || space.metadata.deletionTimestamp) return;
      found.set(name, space);
      await readIn(space.metadata.name);
    };
    await Promise.all([readIn(this.home), ...[...this.spaces].map(readSpace)]);
    const survives = ({ metadata: { deletionTimestamp, ownerReferences = [] } }) =>
      !deletionTimestamp &&
      ownerReferences.every(({ name, uid }) => found.get(name)?.metadata.uid === uid && survives(found.get(name)));
    return new Map([...found].filter(([, object]) => survives(object)));
  }
}
