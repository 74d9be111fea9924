import { isJsonObject, type Json, type JsonObject } from '../../../lambdas/contract/json.ts';
import { mapsAt, numberAt, textAt, valueAt } from '../../../lambdas/kube/fields.ts';
import type { KubeObject } from '../../../lambdas/kube/object.ts';
import { cloudConditionsOf } from '../../../lambdas/kube/readiness/cloud.ts';
import { type ExpectedStatus, expectedStatusOf, hasRoomFor } from '../../../lambdas/kube/readiness/expected-status.ts';
import { toneOf } from '../../../lambdas/kube/readiness/wording.ts';

const CONTROLLER = 'sandbox.cfn-kube.io/operator';

/** A merge patch of the status that makes the object ready, and that its schema should accept. */
export function readyStatus(
  object: KubeObject,
  fromCrd: ExpectedStatus,
  schema: JsonObject | undefined,
  hasSubresource: boolean,
): JsonObject {
  const { conditions, fields } = expectedStatusOf(object, fromCrd);
  const promised = [...conditions, ...cloudConditionsOf(object)];
  const status: JsonObject = { ...requiredFields(schema), ...(isJsonObject(object.status) ? object.status : {}) };
  if (hasRoomFor(schema, 'conditions')) {
    const entry = valueAt(schema, 'properties.conditions.items');
    status.conditions = [...new Set(promised.length > 0 ? promised : ['Ready'])].map((type) => condition(type, entry));
  }
  for (const name of ['phase', 'state', 'ready', 'readyToUse']) {
    const field = valueAt(schema, `properties.${name}`);
    if (field || fields.includes(`status.${name}`)) status[name] = readyValue(name, field, object);
  }
  if (fields.includes('status.parents')) {
    const conditions = ['Accepted', 'ResolvedRefs'].map((type) => condition(type));
    const parents = mapsAt(object, 'spec.parentRefs');
    status.parents = parents.map((parentRef) => ({ parentRef, controllerName: CONTROLLER, conditions }));
  }
  // Without the subresource, writing the status would itself start a new generation.
  if (hasSubresource && valueAt(schema, 'properties.observedGeneration.type') === 'integer') {
    status.observedGeneration = object.metadata.generation;
  }
  return status;
}

function condition(type: string, schema?: Json): JsonObject {
  const reasons = valueAt(schema, 'properties.reason.enum');
  return {
    ...requiredFields(schema),
    type,
    status: 'True',
    reason: Array.isArray(reasons) ? reasons[0] : 'Simulated',
    message: 'No operator runs in the sandbox',
    lastTransitionTime: now(),
  };
}

function readyValue(name: string, schema: Json | undefined, object: KubeObject): Json {
  const choices = valueAt(schema, 'enum');
  if (Array.isArray(choices)) {
    const withTone = (tone?: string): Json | undefined => choices.find((choice) => toneOf(String(choice)) === tone);
    return withTone('good') ?? withTone(undefined) ?? null;
  }
  const type = textAt(schema, 'type') || (name.startsWith('ready') ? 'boolean' : 'string');
  if (type === 'integer') return numberAt(object, 'spec.replicas', 1);
  if (type === 'string') return name.startsWith('ready') ? 'True' : 'Ready';
  return type === 'boolean' ? true : simplestValue(schema);
}

function requiredFields(schema: Json | undefined): JsonObject {
  const names = valueAt(schema, 'required');
  const entryOf = (name: Json): [string, Json] => [String(name), simplestValue(valueAt(schema, `properties.${name}`))];
  return Object.fromEntries(Array.isArray(names) ? names.map(entryOf) : []);
}

function simplestValue(schema: Json | undefined): Json {
  const choices = valueAt(schema, 'enum');
  const byType: Record<string, Json> = {
    string: textAt(schema, 'format') === 'date-time' ? now() : 'simulated',
    boolean: false,
    array: [],
    object: requiredFields(schema),
  };
  return (Array.isArray(choices) ? choices[0] : byType[textAt(schema, 'type')]) ?? numberAt(schema, 'minimum');
}

function now(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
