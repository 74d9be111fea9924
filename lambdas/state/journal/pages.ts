// The pages of a journal: one Secret for each object that its request changed, with the object as it was.
import { gunzipSync, gzipSync } from 'node:zlib';
import { parseJson, stringifyJson } from '../../contract/json.ts';
import { hasStatus, onStatus, WebhookDown } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { textAt } from '../../kube/fields.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { readinessOf } from '../../kube/readiness/rules.ts';
import { messageOf } from '../../runtime/errors.ts';
import { forEach } from '../../runtime/parallel.ts';
import { JOURNAL_LABEL, pageRef, SAVED_ANNOTATION, SECRET_TYPES } from '../names.ts';
import { decodeRecord, type RecordFormat } from '../record-store.ts';

const CONTENT_KEY = 'page.json.gz';
const RELEASED_KEY = 'released';

export interface Page {
  /** With its field managers, and without its status. */
  object: KubeObject;
  /** An undo does not wait for what was unwell before. */
  wasReady: boolean;
  /** The request deleted the object, or took its claim off it. */
  isReleased: boolean;
}

const FORMAT: Omit<RecordFormat<Page>, 'encode'> = {
  version: 1,
  remedy: 'Delete it, and the rollback deploys the old properties in its place',
  decode(secret) {
    const data = secret.data as Record<string, string>;
    const text = gunzipSync(Buffer.from(data[CONTENT_KEY] ?? '', 'base64')).toString();
    const { version, ...page } = parseJson(text) as unknown as Page & { version: number };
    return { version, record: { ...page, isReleased: textAt(data, RELEASED_KEY) !== '' } };
  },
};

export class Pages {
  /** The keys that this step has saved, or found saved. */
  readonly saved: Set<string> = new Set();
  readonly #client: KubeClient;
  readonly #token: string;
  readonly #stateNamespace: string;

  constructor(client: KubeClient, token: string, stateNamespace: string) {
    this.#client = client;
    this.#token = token;
    this.#stateNamespace = stateNamespace;
  }

  /**
   * Call before changing `live`, which must be whole. The first page of an object stands. If none can be written, the
   * request goes on, and its undo finds the page missing.
   */
  async save(live: KubeObject, { isReleased = false } = {}): Promise<void> {
    const key = keyOf(refOf(live));
    const ref = pageRef(this.#token, key, this.#stateNamespace);
    const { apiVersion, kind, ...identity } = ref;
    const page = { object: { ...live, status: undefined }, wasReady: readinessOf(live).state === 'ready' };
    const released = isReleased ? { [RELEASED_KEY]: btoa('true') } : undefined;
    const content = gzipSync(stringifyJson({ version: FORMAT.version, ...page })).toString('base64');
    const marks = {
      labels: { [JOURNAL_LABEL]: this.#token },
      annotations: { [SAVED_ANNOTATION]: labelOf(refOf(live)) },
    };
    const data = { [CONTENT_KEY]: content, ...released };
    this.saved.add(key);
    try {
      const secret = { apiVersion, kind, type: SECRET_TYPES.page, metadata: { ...identity, ...marks }, data };
      const created = await this.#client.create(secret, { optional: true }).catch(onStatus([409], undefined));
      if (!created && released) await this.#client.patch(ref, 'merge', { data: released });
    } catch (error) {
      if (!(error instanceof WebhookDown) && !hasStatus(error, 400, 403, 404, 413, 422)) throw error;
      this.#client.scope.log.warn(`Cannot save ${labelOf(refOf(live))} for a rollback: ${messageOf(error)}`);
    }
  }

  async read(key: string): Promise<Page | undefined> {
    const ref = pageRef(this.#token, key, this.#stateNamespace);
    const secret = await this.#client.get(ref).catch(onStatus([403], undefined));
    return secret && decodeRecord(secret, FORMAT);
  }

  drop(keys: string[]): Promise<void> {
    return forEach(keys, PARALLEL_CALLS, async (key) => {
      const ref = pageRef(this.#token, key, this.#stateNamespace);
      this.#client.scope.clock.pauseIfDue(`deleting ${labelOf(ref)}`);
      await this.#client.delete(ref).catch(onStatus([400, 403, 422], undefined));
    });
  }
}
