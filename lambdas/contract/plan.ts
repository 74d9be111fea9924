// The read-only `plan` call: invoke the gateway synchronously with a PlanCall and get a PlanResult.
import type { ResourceRequest } from './request.ts';

/** The gateway's alias that serves these calls and no other, and reveals no secret. */
export const PLAN_ALIAS = 'plan';

/** Stands in a property for a value that only the deployment will tell. It may be part of a longer string. */
export const UNKNOWN_VALUE = 'cfn-kube-value-not-known-yet';

/** What a FieldChange shows in place of a value. */
export const SECRET_VALUE = '(secret)';
export const NOT_KNOWN_YET = '(not known yet)';

export interface PlanCall {
  /** `diff`: what this request would do. `drift`: how the cluster differs from this Update's properties. */
  Plan: 'diff' | 'drift';
  Request: ResourceRequest;
}

export type PlanResult = ({ status: 'planned' } & Plan) | ({ status: 'failed' } & PlanFailure);

export interface PlanFailure {
  reason: string;
  /** The request itself is at fault, so the deployment would fail in the same way. */
  isRefusal?: boolean;
  /** What the cluster may lack, and an earlier resource of the same deployment may bring. */
  missing?: { namespaces: string[]; groups: string[] };
}

export interface Plan {
  /** Unchanged objects are left out. */
  changes: ObjectChange[];
  /** Every object that the resource would hold afterwards, unchanged ones too. */
  holds?: string[];
  /** Of a patch: the fields that it would set, unchanged ones too. Its other changes give a field back. */
  sets?: { object: string; paths: string[] };
  /** What `Ref` and `GetAtt` would give, as far as that is known. */
  physicalId?: string;
  attributes: Record<string, string>;
  /** What the deployment would log as a warning. */
  warnings?: string[];
  /** What a call through the alias could not look at. */
  notCompared?: string[];
}

export interface ObjectChange {
  /** `Kind/namespace/name`, or `Kind/name`. */
  object: string;
  /** `keep`: no longer managed, but left in the cluster. Drift uses `change`, and `delete` for what is missing. */
  action: 'create' | 'change' | 'recreate' | 'delete' | 'keep';
  /** Why it is kept, or what else the reader should know. */
  note?: string;
  /** On a `change`: the object is there already, and the resource takes it over. */
  adopted?: boolean;
  /** On a `keep` that would be a `delete` but for these other resources of the stack: their logical ids. */
  sharedWith?: string[];
  /** On a `keep` of a Namespace or a CRD that would be a `delete` if other resources deleted these objects first. */
  heldBy?: string[];
  /** On a `delete` or `recreate`: what would go with it, such as `ReplicaSet/shop/web-6d4` or `and 12 more`. */
  dependents?: string[];
  fields: FieldChange[];
  /** How many fields are left out, because the plan would be too large to return. */
  omittedFields?: number;
}

export interface FieldChange {
  /** Such as `spec.template.spec.containers[name=web].image`. */
  path: string;
  /** JSON text, `(secret)` or `(not known yet)`; absent where the field is. For drift, `before` is the template's value. */
  before?: string;
  after?: string;
  /** Drift only: the field manager that owns the field now. */
  manager?: string;
  /** Drift only: someone has added the field, and an update will not remove it. */
  addedByHand?: boolean;
  /** The two sides without the credentials in them. The worker puts these in their place before it answers. */
  masked?: { before?: string; after?: string };
}
