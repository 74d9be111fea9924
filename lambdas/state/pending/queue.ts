// The resources of one root stack that wait to prune, and the one request whose gateway follows the deployment for all.
// It only says where to look: each inventory has what is to go.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AccessProperties } from '../../contract/common.ts';
import type { JsonObject } from '../../contract/json.ts';
import { MANAGED_BY_LABEL } from '../../helm/marks.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { digest } from '../../runtime/digest.ts';
import { QUEUE_PREFIX } from '../names.ts';
import { type RecordFormat, RecordStore } from '../record-store.ts';
import type { Queued } from './verdict.ts';

const KEY = 'queue.json';

export interface QueueRecord {
  /** The token of the newest request that succeeded. An older follower stops when it sees that. */
  follower: string;
  /** By the name of the inventory. */
  resources: Record<string, Queued>;
}

const FORMAT: RecordFormat<QueueRecord> = {
  version: 1,
  remedy: 'Delete it, and each resource prunes at its next update',
  decode({ data }) {
    const { version, ...record } = JSON.parse(String((data as JsonObject)[KEY]));
    if (version === 1 && !record.resources) throw new Error('No queue');
    return { version, record };
  },
  encode: (record) => ({
    metadata: { labels: { [MANAGED_BY_LABEL]: 'cfn-kube' } },
    data: { [KEY]: JSON.stringify({ version: 1, ...record }) },
  }),
};

export class Queue {
  /** As last read or written. */
  current: QueueRecord | undefined;
  readonly namespace: string;
  readonly #client: KubeClient;
  readonly #store: RecordStore<QueueRecord>;

  /** Resources that reach the cluster in different ways may have different rights, so each way has a queue. */
  constructor(client: KubeClient, root: string, access: AccessProperties & { StateNamespace: string }) {
    const { KubeConfigPath = '', KubeContext = '', ClusterName = '', RoleArn = '', StateNamespace: namespace } = access;
    const name = QUEUE_PREFIX + digest([root, KubeConfigPath, KubeContext, ClusterName, RoleArn], 24);
    this.namespace = namespace;
    this.#client = client;
    this.#store = new RecordStore(client, { apiVersion: 'v1', kind: 'ConfigMap', namespace, name }, FORMAT);
  }

  /** A role that may not read it is told so about its inventory. */
  async read(): Promise<this> {
    this.current = await this.#store.read().catch(onStatus([403], undefined));
    return this;
  }

  /** `edit` runs again after a conflict. With no resource left, the queue goes. */
  async change(edit: (record: QueueRecord) => void): Promise<void> {
    for (let tries = 0; ; tries++) {
      const record = structuredClone(this.current) ?? { follower: '', resources: {} };
      edit(record);
      const isEmpty = Object.keys(record.resources).length === 0;
      if (JSON.stringify(record) === JSON.stringify(this.current)) return;
      if (await (isEmpty ? this.#store.erase() : this.#store.write(record))) {
        this.current = isEmpty ? undefined : record;
        return;
      }
      this.#client.scope.clock.pauseIfDue('writing the queue of what is to be pruned');
      // Hundreds of resources may come at once.
      await sleep(Math.random() * Math.min(10 * (2 ** tries - 1), 1000));
      await this.read();
    }
  }
}
