// CloudFormation turns every scalar of a map into a string. This turns them back.

import { isJsonObject, type Json } from '../../contract/json.ts';
import type { Log } from '../../runtime/log.ts';
import { keysOfPointer, textAt, valueAt } from '../fields.ts';
import { CRD, groupKind, type KubeObject, labelOf, type ObjectRef, refOf } from '../object.ts';
import { Catalog, type ObjectType, type SchemaSource } from './catalog.ts';
import { CRD_SHAPE, retypeCrd } from './crd.ts';
import { describeGuesses, guessesIn } from './guesses.ts';
import { mayNeedRetyping, retype, shapeOfField } from './retype.ts';
import { BOOLEAN, type Shape, shapeInCrd, TEXT, textExcept, wholeObject } from './shape.ts';

export { KindNotServed } from './catalog.ts';

const PLAIN_DATA = wholeObject(textExcept({ immutable: BOOLEAN }));
/** Kinds that need no schema from the cluster. */
const KNOWN_SHAPES = new Map([
  ['ConfigMap', PLAIN_DATA],
  ['Secret', PLAIN_DATA],
  [CRD, CRD_SHAPE],
]);

export async function restoreTypes(objects: KubeObject[], api: SchemaSource, log?: Log): Promise<KubeObject[]> {
  const withCrds = objects.map((object) => (groupKind(object) === CRD ? (retypeCrd(object) as KubeObject) : object));
  const crds = withCrds.filter((object) => groupKind(object) === CRD);
  const catalog = new Catalog(api);
  const restored: KubeObject[] = [];
  // One at a time, so that only one large schema is in memory.
  for (const object of withCrds) {
    const shape = shapeWithoutSchema(object, object) ?? shapeAmong(crds, object) ?? (await catalog.shapeOf(object));
    warnOfGuesses(log, refOf(object), guessesIn(object, shape));
    restored.push(retype(object, shape) as KubeObject);
  }
  return restored;
}

/** For a merge or strategic patch, which is a map, and for a JSON patch, which is a list of operations. */
export async function restorePatchTypes(
  type: ObjectType & Partial<ObjectRef>,
  patch: Json,
  api: SchemaSource,
  crds: KubeObject[] = [],
  log?: Log,
): Promise<Json> {
  if (groupKind(type) === CRD && !Array.isArray(patch)) return retypeCrd(patch);
  const shape = shapeWithoutSchema(type, patch) ?? shapeAmong(crds, type) ?? (await new Catalog(api).shapeOf(type));
  const guessesInOperation = (operation: Json): string[] =>
    guessesIn(valueAt(operation, 'value'), shapeAt(shape, textAt(operation, 'path')), textAt(operation, 'path'));
  warnOfGuesses(
    log,
    { name: '', ...type },
    Array.isArray(patch) ? patch.flatMap(guessesInOperation) : guessesIn(patch, shape),
  );
  if (!Array.isArray(patch)) return retype(patch, shape);
  return patch.map((operation) =>
    isJsonObject(operation) && operation.value !== undefined
      ? { ...operation, value: retype(operation.value, shapeAt(shape, textAt(operation, 'path'))) }
      : operation,
  );
}

function warnOfGuesses(log: Log | undefined, ref: ObjectRef, guesses: string[]): void {
  if (guesses.length > 0) log?.warn(describeGuesses(labelOf(ref), guesses));
}

function shapeAmong(crds: KubeObject[], type: ObjectType): Shape | undefined {
  const crd = crds.findLast(
    (one) => `${textAt(one, 'spec.names.kind')}.${textAt(one, 'spec.group')}` === groupKind(type),
  );
  return shapeInCrd(crd, type.apiVersion.split('/')[1] ?? '');
}

function shapeWithoutSchema(type: ObjectType, value: Json): Shape | undefined {
  const body = isJsonObject(value) ? { ...value, metadata: undefined } : value;
  return KNOWN_SHAPES.get(groupKind(type)) ?? (mayNeedRetyping(body) ? undefined : wholeObject(TEXT));
}

function shapeAt(root: Shape, pointer: string): Shape | undefined {
  return keysOfPointer(pointer).reduce<Shape | undefined>(
    (shape, key) => shape?.items ?? shapeOfField(shape, key),
    root,
  );
}
