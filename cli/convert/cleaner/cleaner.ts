// What `import` reads from a cluster, and `convert` from the output of `kubectl get`, becomes what a stack can adopt.
import { type Json, type JsonObject, stringsIn } from '../../../lambdas/contract/json.ts';
import { ANY_REFERENCE, hasSecretReference } from '../../../lambdas/contract/secret-reference.ts';
import { textAt, valueAt } from '../../../lambdas/kube/fields.ts';
import { CRD, groupKind, type KubeObject, labelOf, refOf } from '../../../lambdas/kube/object.ts';
import { expectedByCrd } from '../../../lambdas/kube/readiness/expected-status.ts';
import { readinessOf } from '../../../lambdas/kube/readiness/rules.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { type CredentialOptions, Credentials, type Withheld } from './credentials.ts';
import { writtenPart } from './fields.ts';
import { type Omission, omissionOf } from './omissions.ts';

const MOST_NAMED = 20;

export interface CleanerOptions extends CredentialOptions {
  /** The workload's. The Secrets Manager secret for its credentials is named after it. */
  name: string;
  /** All that is known of the cluster: autoscalers, StatefulSets, Services, Secrets and CRDs explain other objects. */
  known: KubeObject[];
  /** Objects can go into a file of their own, in which nothing is replaced. */
  hasBundle?: boolean;
}

export interface Cleaned {
  object: KubeObject;
  /** An autoscaler sets its replicas. */
  isAutoscaled?: boolean;
  /** JSON pointers to the values that were left out whole, and stay as they are in the cluster. */
  leftOut?: string[];
  /** It refers to Secrets Manager, which works only inside a template. */
  hasReferences?: boolean;
  /** Adoption does not mend it, so a wait for it would time out. */
  isUnready?: boolean;
}

export function isExported({ metadata }: KubeObject): boolean {
  return Boolean(metadata.uid || metadata.resourceVersion || metadata.managedFields);
}

export class Cleaner {
  readonly #hasBundle: boolean;
  readonly #isStored: boolean;
  readonly #credentials: Credentials;
  readonly #neighbours: KubeObject[];
  readonly #crds: Map<string, KubeObject>;
  readonly #autoscaled: Set<string>;
  readonly #omitted = new Map<string, { isRoutine?: boolean; labels: string[] }>();
  readonly #unready: string[] = [];

  constructor({ name, known, hasBundle = false, ...options }: CleanerOptions) {
    const ofKind = (...kinds: string[]): KubeObject[] => known.filter((object) => kinds.includes(groupKind(object)));
    this.#hasBundle = hasBundle;
    this.#credentials = new Credentials(`cfn-kube/${name}`, known, options);
    this.#isStored = Boolean(options.storeCredentials);
    this.#neighbours = ofKind('Service', 'StatefulSet.apps');
    this.#crds = new Map(
      ofKind(CRD).map((crd) => [`${textAt(crd, 'spec.names.kind')}.${textAt(crd, 'spec.group')}`, crd]),
    );
    this.#autoscaled = new Set(ofKind('HorizontalPodAutoscaler.autoscaling', 'ScaledObject.keda.sh').map(targetOf));
  }

  /** Undefined for an object that is left out. One that the user named is left out only if it must be. */
  clean(live: KubeObject, isNamed = false): Cleaned | undefined {
    const label = labelOf(refOf(live));
    const omission = omissionOf(live, this.#neighbours);
    if (omission && (omission.isFinal || !isNamed || groupKind(live) === 'Secret')) {
      return this.omit(label, isNamed ? { reason: omission.reason } : omission);
    }
    const written = writtenPart(live, this.#crds.get(groupKind(live)));
    const isAutoscaled = this.#autoscaled.has(label) && valueAt(live, 'spec.replicas') !== undefined;
    if (isAutoscaled) delete (written.spec as JsonObject).replicas;

    const { withheld } = this.#credentials;
    const before = withheld.length;
    const object = this.#credentials.hideInObject(written);
    const leftOut = withheld.slice(before).flatMap(({ ignoredField }) => ignoredField ?? []);
    const hasReferences = withheld.length - before > leftOut.length;
    const isInline = isAutoscaled || withheld.length > before;
    if (!looksLikeReference(written) || (this.#hasBundle && !isInline)) {
      return { object, isAutoscaled, leftOut, hasReferences, isUnready: this.noteUnready([live]) };
    }
    withheld.length = before;
    const remedy = isInline ? '' : '. With --bundle FILE it is taken as it is';
    return this.omit(label, {
      reason: `it holds text like {{resolve:...}}, which a deployment would replace${remedy}`,
    });
  }

  /** A release's values without credentials, or undefined if a template cannot carry them. */
  cleanValues(label: string, name: string, values: JsonObject, rendered: KubeObject[]): JsonObject | undefined {
    if (!looksLikeReference(values)) return this.#credentials.hideInValues(values, name, rendered);
    return this.omit(label, {
      reason:
        'its values hold text like {{resolve:...}}, which a deployment would replace. Add it by hand, with the ' +
        'values in a file that CustomValueYaml names',
    });
  }

  /** Whether any of these is not ready now. The report names those. */
  noteUnready(live: KubeObject[]): boolean {
    const unready = live.filter((object) => {
      const crd = this.#crds.get(groupKind(object));
      return readinessOf(object, { expected: crd && expectedByCrd(crd, object.apiVersion) }).state !== 'ready';
    });
    this.#unready.push(...unready.map(refOf).map(labelOf));
    return unready.length > 0;
  }

  omit(label: string, { reason, isRoutine }: Omission): undefined {
    const group = this.#omitted.get(reason) ?? { isRoutine, labels: [] };
    group.labels.push(label);
    group.isRoutine &&= isRoutine;
    this.#omitted.set(reason, group);
  }

  /** Call it once all is cleaned, and before anything is written. */
  checkTaken(): void {
    const [key] = this.#credentials.unknownKeys;
    if (key) throw new Failure(`--take ${key}: no value has that key. Run the command without it to see the keys`);
  }

  /** With `--store-credentials`, writes what the references stand for to Secrets Manager. Gives what to tell the user. */
  async store(): Promise<string[]> {
    const { withheld, secretId } = this.#credentials;
    const referenced = withheld.filter(({ ignoredField }) => !ignoredField);
    if (!this.#isStored || referenced.length === 0) return [];
    const { storeCredentials } = await import('./store.ts');
    return [await storeCredentials(secretId, new Map(referenced.map(({ key, value }) => [key, value])))];
  }

  /** What was left out, and how to supply it. It names things, and quotes no value. */
  report(): { warnings: string[]; notes: string[] } {
    const { withheld, secretId } = this.#credentials;
    const groups = [...this.#omitted];
    const warnings = [
      ...groups.flatMap(([reason, { isRoutine, labels }]) =>
        isRoutine ? [] : `Left out ${listed(labels)}: ${reason}`,
      ),
      ...withheld.map((one) => describeWithheld(one, this.#isStored)),
    ];
    if (!this.#isStored && withheld.some(({ ignoredField }) => !ignoredField)) {
      warnings.push(
        `Before you deploy, run this again with --store-credentials, and let the provider read the secret ${secretId}. ` +
          'Or create it yourself, as a JSON object with each of these keys and the value that the cluster has now: ' +
          `aws secretsmanager create-secret --name ${secretId} --secret-string file://credentials.json`,
      );
    }
    if (this.#unready.length > 0) {
      warnings.push(
        `Not ready now: ${listed(this.#unready)}. Waiting is turned off for the resources that adopt these, or the ` +
          'deployment would time out. Turn it on once they are ready',
      );
    }
    const notes = groups.flatMap(([reason, { isRoutine, labels }]) =>
      isRoutine ? `Left out ${countsByKind(labels)}: ${reason}.` : [],
    );
    return { warnings, notes };
  }

  nothingLeft(): Failure {
    const { warnings, notes } = this.report();
    return new Failure(
      ['Nothing is left for a stack to adopt.', ...warnings.map((text) => `${text}.`), ...notes].join(' '),
    );
  }
}

function describeWithheld({ key, place, doubt, ignoredField }: Withheld, isStored: boolean): string {
  const supply = `${isStored ? 'It is stored' : 'Supply it'} as "${key}"`;
  if (!doubt) return `Left out a credential: ${place}. ${supply}; if it is none, pass --take ${key}`;
  return (
    `Left out all of ${place}: ${doubt} may hold a credential that cannot be told from the rest. ` +
    `${ignoredField ? 'It stays as it is in the cluster' : supply}. To write it out anyway, pass --take ${key}`
  );
}

/** CloudFormation or the worker would replace such text wherever it stands in a template, and neither has an escape. */
function looksLikeReference(value: Json): boolean {
  return [...stringsIn(value)].some((text) => ANY_REFERENCE.test(text) || hasSecretReference(text));
}

function targetOf(autoscaler: KubeObject): string {
  const [kind, name] = ['kind', 'name'].map((field) => textAt(autoscaler, `spec.scaleTargetRef.${field}`));
  return labelOf({ kind: kind || 'Deployment', namespace: autoscaler.metadata.namespace, name: name ?? '' });
}

function listed(labels: string[]): string {
  const more = labels.length - MOST_NAMED;
  return labels.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Such as `Pod (12), ReplicaSet (3)`. */
function countsByKind(labels: string[]): string {
  const kinds = labels.map((label) => label.split('/')[0]);
  return [...new Set(kinds)].map((kind) => `${kind} (${kinds.filter((other) => other === kind).length})`).join(', ');
}
