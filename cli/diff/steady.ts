// A value that is not known is still the same value, if it comes from the same place and stands in the same text.
import { canonicalJson, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { type FieldChange, NOT_KNOWN_YET, type ObjectChange } from '../../lambdas/contract/plan.ts';
import { objectsOfText } from '../../lambdas/kube/parsing/documents.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { isSameButForLost } from '../stack/lost-characters.ts';
import { holdsUnknown } from '../template/stand-ins.ts';

/** Whether each unknown value of `next` is where it was. A chart may put one anywhere, so only a manifest can tell. */
export function keepsUnknowns(old: JsonObject, next: JsonObject): boolean {
  if (!next.Manifest || old.Namespace !== next.Namespace) return false;
  try {
    const before = new Set(unknownFieldsOf(old.Manifest));
    return unknownFieldsOf(next.Manifest).every((field) => before.has(field));
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}

/** Without the fields that are not shown to differ. `side` is the one that a template gives. */
export function provenPart(changes: ObjectChange[], side: 'before' | 'after'): ObjectChange[] {
  const isProven = ({ before, after, [side]: wanted }: FieldChange): boolean => {
    if (side === 'after') return wanted !== NOT_KNOWN_YET || before === undefined;
    return wanted !== NOT_KNOWN_YET && !(before && after && before !== after && isSameButForLost(before, after));
  };
  return changes.flatMap((change) => {
    const fields = change.fields.filter(isProven);
    const isVoid = change.action === 'change' && !change.adopted && fields.length === 0 && change.fields.length > 0;
    return isVoid ? [] : [{ ...change, fields }];
  });
}

function unknownFieldsOf(manifest: Json | undefined): string[] {
  const fieldsIn = (value: Json | undefined, path: Json[]): string[] => {
    if (typeof value !== 'object' || value === null) return holdsUnknown(value) ? [canonicalJson([path, value])] : [];
    return Object.entries(value).flatMap(([key, item]) => fieldsIn(item, [...path, key]));
  };
  const objects = typeof manifest === 'string' ? objectsOfText(manifest, 'Manifest') : [manifest ?? {}].flat();
  return (objects as JsonObject[]).flatMap((object) => {
    const { name, namespace } = (object.metadata ?? {}) as JsonObject;
    return fieldsIn(object, [{ kind: object.kind, name, namespace }]);
  });
}
