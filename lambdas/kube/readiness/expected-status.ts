// What a new custom object is still to be given. Without this, an object that no controller has seen looks ready.
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { mapsAt, textAt, valueAt } from '../fields.ts';
import { groupKind, type KubeObject } from '../object.ts';
import { SUMMARY_CONDITION } from './wording.ts';

export interface ExpectedStatus {
  /** Types of condition that will come, and must be true. */
  conditions: string[];
  /** Dotted paths that will get a value, such as `status.phase`. */
  fields: string[];
  /** Nothing is promised, but the schema has room for a condition or a phase, so one may come. */
  isPossible?: boolean;
  /** No controller looks at it, although its CRD gives it a default status that says so. */
  isStatic?: boolean;
}

const NOTHING: ExpectedStatus = { conditions: [], fields: [] };
const condition = (...conditions: string[]): ExpectedStatus => ({ conditions, fields: [] });
const field = (path: string): ExpectedStatus => ({ conditions: [], fields: [path] });

type Row = [RegExp, ExpectedStatus, ((object: KubeObject) => boolean)?];

/**
 * By `Kind.group/version`; the first match counts. It is for kinds whose CRD does not tell or tells wrongly, and for
 * the commonest others, since a role may be unable to read CRDs.
 */
const KNOWN_KINDS: Row[] = [
  [
    /^HelmRepository\.source\.toolkit\.fluxcd\.io\//,
    { ...NOTHING, isStatic: true },
    (object) => textAt(object, 'spec.type') === 'oci',
  ],
  [/^\w+\.(cert-manager\.io|external-secrets\.io)\//, condition('Ready')],
  [/^(Node(Pool|Claim)\.karpenter\.sh|EC2NodeClass\.karpenter\.k8s\.aws)\/v1$/, condition('Ready')],
  [/^Scaled(Object|Job)\.keda\.sh\//, condition('Ready')],
  [/^Kafka(Bridge|Connect|Connector|Topic|User)?\.kafka\.strimzi\.io\//, condition('Ready')],
  [/^Gateway\.gateway\.networking\.k8s\.io\//, condition('Accepted', 'Programmed')],
  [/^GatewayClass\.gateway\.networking\.k8s\.io\//, condition('Accepted')],
  [
    /^\w+Route\.gateway\.networking\.k8s\.io\//,
    field('status.parents'),
    (route) => mapsAt(route, 'spec.parentRefs').length > 0,
  ],
  [/^(Rollout|AnalysisRun|Experiment|ApplicationSet)\.argoproj\.io\//, field('status')],
  [/^SealedSecret\.bitnami\.com\//, condition('Synced')],
  [/^VolumeSnapshot(Content)?\.snapshot\.storage\.k8s\.io\//, field('status.readyToUse')],
];

/** `fromCrd` is undefined when the CRD was not read. */
export function expectedStatusOf(object: KubeObject, fromCrd?: ExpectedStatus): ExpectedStatus {
  const name = `${groupKind(object)}/${object.apiVersion.split('/')[1]}`;
  return (
    KNOWN_KINDS.find(([kinds, , applies]) => kinds.test(name) && applies?.(object) !== false)?.[1] ?? fromCrd ?? NOTHING
  );
}

/** What a CRD's printer columns and status schema say will come, for objects of this `apiVersion`. */
export function expectedByCrd(crd: Json | undefined, apiVersion: string): ExpectedStatus {
  const version = versionIn(crd, apiVersion);
  const schema = statusSchemaOf(version);
  const columns = mapsAt(version, 'additionalPrinterColumns')
    .map((column) => ({ isNamedReady: /^ready$/i.test(textAt(column, 'name')), path: textAt(column, 'jsonPath') }))
    .filter(({ path }) => hasRoomFor(schema, /^\.status\.(\w+)/.exec(path)?.[1]));

  const printed = columns.flatMap(({ isNamedReady, path }) => {
    const type = /^\.status\.conditions\[\?\(\s*@\.type\s*==\s*\\?["']([^"'\\]+)/.exec(path)?.[1];
    return type && (isNamedReady || SUMMARY_CONDITION.test(type) || /(?<!Not)Ready$/.test(type)) ? [type] : [];
  });
  const defaulted = mapsAt(schema, 'default.conditions').map((entry) => textAt(entry, 'type'));
  const listed = valueAt(schema, 'properties.conditions.items.properties.type.enum');
  const declared = defaulted.filter((type) => SUMMARY_CONDITION.test(type));
  if (Array.isArray(listed) && listed.includes('Ready')) declared.push('Ready');
  const types = [...new Set([...printed, ...declared])];
  if (types.length > 0) return condition(...(types.includes('Ready') ? ['Ready'] : types));

  const flag = columns.find(({ path }) => /^\.status\.(phase|ready|readyToUse)$/.test(path));
  if (flag) return field(flag.path.slice(1));
  // Such as a count of ready pods, which is left out while it is zero.
  if (columns.some(({ isNamedReady }) => isNamedReady)) return field('status');
  const named = [...columns.map(({ path }) => path), ...Object.keys(valueAt(schema, 'properties') ?? {})];
  return { ...NOTHING, isPossible: named.some((name) => /conditions|(phase|state|status|health|ready)$/i.test(name)) };
}

export function versionIn(crd: Json | undefined, apiVersion: string): JsonObject | undefined {
  return mapsAt(crd, 'spec.versions').find(({ name }) => name === apiVersion.split('/')[1]);
}

/** Undefined when the server would drop any status. */
export function statusSchemaOf(version: JsonObject | undefined): JsonObject | undefined {
  const root = valueAt(version, 'schema.openAPIV3Schema');
  const status = valueAt(root, 'properties.status');
  if (isJsonObject(status)) return status;
  return keepsUnknownFields(root) ? { 'x-kubernetes-preserve-unknown-fields': true } : undefined;
}

/** The server drops a field that the schema lacks, so a column that prints one stays empty for ever. */
export function hasRoomFor(schema: Json | undefined, name: string | undefined): boolean {
  return name !== undefined && (keepsUnknownFields(schema) || valueAt(schema, `properties.${name}`) !== undefined);
}

function keepsUnknownFields(schema: Json | undefined): boolean {
  return isJsonObject(schema) && Boolean(schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties);
}
