import { onStatus } from '../client/api-failure.ts';
import { type ClusterReader, isBuiltIn, type KubeObject } from '../object.ts';
import { conditionIs } from '../readiness/conditions.ts';
import { type ExpectedStatus, expectedByCrd } from '../readiness/expected-status.ts';
import type { Surroundings } from '../readiness/rules.ts';
import { VolumeBinding } from './volume-binding.ts';

/** How long a new object is given for a first status that its CRD allows but does not promise. */
const FIRST_STATUS_MS = 5000;

/** By `apiVersion` and kind, for as long as the reader lives. Only the summary is kept, since a CRD may take a megabyte. */
const expectations = new WeakMap<ClusterReader, Map<string, Promise<ExpectedStatus | undefined>>>();

/** Reads what `readinessOf` cannot see in an object. Make one for each round of reads. */
export class SurroundingsReader {
  readonly #reader: ClusterReader;
  readonly #binding: VolumeBinding;
  readonly #isPatient: boolean;

  /** `isPatient` allows time for a status that may never come. */
  constructor(reader: ClusterReader, isPatient = false) {
    this.#isPatient = isPatient;
    this.#reader = reader;
    this.#binding = new VolumeBinding(reader);
  }

  async of(object: KubeObject | undefined): Promise<Surroundings> {
    if (!object || isBuiltIn(object)) return { waitsForConsumer: await this.#binding.waitsForConsumer(object) };
    if (conditionIs(object, 'Ready', 'True')) return {};
    const expected = await this.#expectedOf(object);
    // A clock that is set wrongly must not make the wait longer.
    const isNew = Math.abs(Date.now() - Date.parse(object.metadata.creationTimestamp ?? '')) < FIRST_STATUS_MS;
    const mayCome = this.#isPatient && isNew && expected?.isPossible;
    return { expected: mayCome ? { conditions: [], fields: ['status'] } : expected };
  }

  /** Undefined for an aggregated API, and for a role that may not read CRDs. */
  #expectedOf({ apiVersion, kind }: KubeObject): Promise<ExpectedStatus | undefined> {
    const known = expectations.get(this.#reader) ?? new Map<string, Promise<ExpectedStatus | undefined>>();
    expectations.set(this.#reader, known);
    const key = `${apiVersion}/${kind}`;
    const expected =
      known.get(key) ??
      this.#reader
        .crdOf({ apiVersion, kind })
        .then((crd) => crd && expectedByCrd(crd, apiVersion), onStatus([403], undefined));
    known.set(key, expected);
    expected.catch(() => known.delete(key));
    return expected;
  }
}
