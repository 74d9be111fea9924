import { orElse } from '../../runtime/errors.ts';
import { textAt } from '../fields.ts';
import { type ClusterReader, groupKind, type KubeObject } from '../object.ts';
import { eventsAbout } from '../readiness/events.ts';

/** Finds out which volume claims bind only once a pod uses them. Make one for each round of reads. */
export class VolumeBinding {
  readonly #reader: ClusterReader;
  readonly #classes = new Map<string, Promise<KubeObject | undefined>>();

  constructor(reader: ClusterReader) {
    this.#reader = reader;
  }

  async waitsForConsumer(object: KubeObject | undefined): Promise<boolean> {
    if (!object || groupKind(object) !== 'PersistentVolumeClaim') return false;
    const name = textAt(object, 'spec.storageClassName');
    if (!name || textAt(object, 'status.phase') === 'Bound') return false;
    const ref = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name };
    if (!this.#classes.has(name)) this.#classes.set(name, this.#reader.get(ref).catch(orElse(undefined)));
    const storageClass = await this.#classes.get(name);
    if (storageClass) return storageClass.volumeBindingMode === 'WaitForFirstConsumer';
    // A namespace-scoped role cannot read the class, but the claim's events tell too.
    const events = await eventsAbout(this.#reader, object.metadata);
    return events?.some(({ reason }) => reason === 'WaitForFirstConsumer' || reason === 'WaitForPodScheduled') ?? false;
  }
}
