// What a value refers to, found without evaluating it.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { callOf } from './source.ts';

export interface Reference {
  name: string;
  attribute?: string;
  /** The call that holds it. */
  at: JsonObject;
}

/** `${Name}`, `${Name.Attribute}` or the escape `${!Text}`. */
export const SUB_VARIABLE = /\$\{([^{}]*)\}/g;

export function splitAttribute(text: string): { name: string; attribute?: string } {
  const dot = text.indexOf('.');
  return dot < 0 ? { name: text } : { name: text.slice(0, dot), attribute: text.slice(dot + 1) };
}

/** Every call in a value. With `holds`, only the chosen branch of each `Fn::If`. */
export function callsIn(value: Json | undefined, holds?: (condition: string) => boolean): JsonObject[] {
  const calls: JsonObject[] = [];
  const visit = (item: Json | undefined): void => {
    if (typeof item !== 'object' || item === null) return;
    const [name, argument] = callOf(item) ?? [];
    if (name && isJsonObject(item)) calls.push(item);
    if (holds && name === 'Fn::If' && Array.isArray(argument)) visit(argument[holds(String(argument[0])) ? 1 : 2]);
    else Object.values(item).forEach(visit);
  };
  visit(value);
  return calls;
}

export function referencesIn(value: Json | undefined, holds?: (condition: string) => boolean): Reference[] {
  return callsIn(value, holds).flatMap((at): Reference[] => {
    const [name, argument] = callOf(at) ?? [];
    const [first, second] = Array.isArray(argument) ? argument : [argument];
    if (typeof first !== 'string') return [];
    if (name === 'Ref') return [{ name: first, at }];
    if (name === 'Fn::GetAtt') {
      return [{ attribute: typeof second === 'string' ? second : '', ...splitAttribute(first), at }];
    }
    if (name !== 'Fn::Sub') return [];
    return [...first.matchAll(SUB_VARIABLE)]
      .map(([, variable = '']) => variable.trim())
      .filter((variable) => !variable.startsWith('!') && !(isJsonObject(second) && Object.hasOwn(second, variable)))
      .map((variable) => ({ ...splitAttribute(variable), at }));
  });
}

/** The first cycle in a graph, as a path that ends where it began. */
export function findCycle(edges: Map<string, string[]>): string[] | undefined {
  const finished = new Set<string>();
  for (const root of edges.keys()) {
    const path = [{ name: root, next: 0 }];
    const onPath = new Set([root]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const name = edges.get(top.name)?.[top.next++];
      if (name === undefined) {
        finished.add(top.name);
        onPath.delete(top.name);
        path.pop();
      } else if (onPath.has(name)) {
        const names = path.map((step) => step.name);
        return [...names.slice(names.indexOf(name)), name];
      } else if (!finished.has(name)) {
        path.push({ name, next: 0 });
        onPath.add(name);
      }
    }
  }
  return undefined;
}
