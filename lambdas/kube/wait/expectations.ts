import { WAIT_FORMS, type WaitProperties } from '../../contract/common.ts';
import { Failure } from '../../runtime/errors.ts';
import { groupKind, type KubeObject, labelOf, type ObjectRef } from '../object.ts';
import { compileJsonPath, type JsonPath, printValue } from '../parsing/jsonpath/compile.ts';
import { conditionsOf } from '../readiness/conditions.ts';

/** One entry of `WaitFor` or `Attributes`. */
export interface Expectation {
  ref: ObjectRef;
  /** Follows the object's name while it is unmet, such as `does not meet condition=Ready`. */
  complaint: string;
  isMet(object: KubeObject | undefined): boolean;
  attribute?: { name: string; path: JsonPath };
}

export type Waits = Expectation[];

/** Everything that can be wrong with the two properties fails here, so call it before the first write. */
export function compileWaits({ WaitFor = [], Attributes = {} }: WaitProperties, objects: ObjectRef[]): Waits {
  const conditions = WaitFor.map((entry, index) =>
    within(`WaitFor[${index}]`, () => ({
      ref: select(entry.Object, objects),
      complaint: `does not meet ${entry.For}`,
      isMet: compileFor(entry.For.trim()),
    })),
  );
  const attributes = Object.entries(Attributes).map(([name, entry]) =>
    within(`Attributes.${name}`, () => {
      const path = compileJsonPath(entry.JsonPath);
      return {
        ref: select(entry.Object, objects),
        complaint: `has no value at ${entry.JsonPath} for attribute ${name}`,
        isMet: (object) => object !== undefined && path.hasValue(object),
        attribute: { name, path },
      };
    }),
  );
  return [...conditions, ...attributes];
}

function within(property: string, compile: () => Expectation): Expectation {
  try {
    return compile();
  } catch (error) {
    throw error instanceof Failure ? new Failure(`${property}: ${error.message}`, { cause: error }) : error;
  }
}

function select(selector: string | undefined, objects: ObjectRef[]): ObjectRef {
  const [first, second] = selector ? objects.filter((ref) => isSelected(ref, selector)) : objects.slice(0, 1);
  if (first && !second) return first;
  if (second) throw new Failure(`${selector} names several objects. Write Kind/namespace/name, or Kind.group/name`);
  if (objects.length === 0) throw new Failure('this resource has no object to wait for');
  const some = objects.slice(0, 5).map(labelOf).join(', ') + (objects.length > 5 ? ' and more' : '');
  throw new Failure(`${selector} is not among this resource's objects (${some}). For others, use Custom::KubeGet`);
}

function isSelected(ref: ObjectRef, selector: string): boolean {
  const [kind = '', ...path] = selector.split('/');
  const isKind = [ref.kind, groupKind(ref)].some((name) => name.toLowerCase() === kind.toLowerCase());
  return isKind && path.at(-1) === ref.name && (path.length === 1 || path[0] === ref.namespace);
}

function compileFor(text: string): Expectation['isMet'] {
  if (/^(create|delete)$/i.test(text)) return (object) => (object === undefined) === (text.toLowerCase() === 'delete');

  const [, type, status = 'true'] = /^condition=([^=]+)(?:=(.+))?$/.exec(text.toLowerCase()) ?? [];
  if (type) {
    return (object) =>
      object !== undefined &&
      conditionsOf(object).some(
        (found) => found.type.toLowerCase() === type && found.status.toLowerCase() === status && !found.isStale,
      );
  }

  // The value follows the first = that stands outside the path's filters. Quotes are those of a copied command line.
  const [, template, value] = /^jsonpath=((?:[^=[]|\[[^\]]*\])+)(?:=(.+))?$/s.exec(text) ?? [];
  if (!template) throw new Failure(`For must be ${WAIT_FORMS}`);
  const path = compileJsonPath(unquoted(template));
  if (value === undefined) return (object) => object !== undefined && path.find(object).length > 0;
  return (object) => {
    const found = object ? path.find(object) : [];
    return found.length > 0 && found.every((item) => printValue(item).trim() === unquoted(value).trim());
  };
}

function unquoted(text: string): string {
  return text.replace(/^(['"])(.*)\1$/s, '$2');
}
