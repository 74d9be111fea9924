// Whether a kind's schema speaks of stored data, for a kind whose name says nothing. Pure.
import { isJsonObject, type Json } from '../../contract/json.ts';
import { textAt, valueAt } from '../../kube/fields.ts';
import { wordsOf } from './kind-words.ts';

/** By how deep in the spec a field may lie and still be about the kind itself. Each is matched against a field's words. */
const SPEAKS_OF_DATA = [
  // It names the very thing that is stored.
  { deepest: 1, words: /^(database|db|topic|queue|stream|bucket|index|table|keyspace|volume)( (name|size))?$/ },
  // It says how long data lasts, or guards it.
  {
    deepest: 2,
    words: /\b(retention|backups?|partitions|replication factor|(deletion|termination) protection|force destroy)\b/,
  },
  // It sizes storage.
  { deepest: 3, words: /\b(storage|persisten(ce|t)|pvcs?|volume claim|data (volume|disk)|disk (size|space))\b/ },
];
/** Every kind that runs pods has such fields, and they say nothing of the kind itself. */
const OF_PODS =
  /^(template|resources|env|affinity|overrides?)$|\b(pod|job|containers?|sidecars?|(?<!data )volumes|ephemeral|mounts?|refs?|location|quota|limits?)\b/;
/** Fewer nouns than in a kind's name, since in prose a store or a collection may be anything. */
const IN_PROSE =
  /\b(topic|queue|database|bucket|volume|pvc|backup|snapshot|file ?system|data ?store|object stor(ag)?e)s?\b|\bind(ex|ices)\b|\b(stored|stores|persistent) data\b/;
const DEEPEST = Math.max(...SPEAKS_OF_DATA.map(({ deepest }) => deepest));

/** The fields below a node, or those of its items. */
type Reader = (node: Json | undefined) => { fields: Json | undefined; isList: boolean };

const ofSchema: Reader = (node) => {
  const item = [valueAt(node, 'items'), valueAt(node, 'additionalProperties')].find(isJsonObject);
  return { fields: valueAt(item ?? node, 'properties'), isList: item !== undefined };
};
const ofValue: Reader = (node) => ({ fields: Array.isArray(node) ? node[0] : node, isList: Array.isArray(node) });

/** The evidence, such as `spec.storage`. `schema` is a version's `openAPIV3Schema`. */
export function dataInSchema(schema: Json | undefined): string | undefined {
  const spec = valueAt(schema, 'properties.spec');
  const field = findField(spec, ofSchema, 'spec', 0);
  if (field) return field;
  // Later sentences go on to what the kind works with.
  const [noun] = [schema, spec].flatMap(
    (node) => dataNamedIn(textAt(node, 'description').split(/\.\s/)[0] ?? '') ?? [],
  );
  return noun && `its description says "${noun}"`;
}

/** The first word for stored data in a text. */
export function dataNamedIn(text: string): string | undefined {
  return IN_PROSE.exec(wordsOf(text).join(' '))?.[0];
}

/** The same from an object's own spec, which is all there is when a schema takes any field. */
export function dataInSpec(spec: Json | undefined): string | undefined {
  return findField(spec, ofValue, 'spec', 0);
}

/** `above` is the depth of `node`. A list counts as a level. */
function findField(node: Json | undefined, read: Reader, path: string, above: number): string | undefined {
  const { fields, isList } = read(node);
  const depth = above + (isList ? 2 : 1);
  if (!isJsonObject(fields) || depth > DEEPEST) return undefined;
  const textOf = (name: string): string => wordsOf(name).join(' ');
  const names = Object.keys(fields).filter((name) => !OF_PODS.test(textOf(name)));
  const found = names.find((name) =>
    SPEAKS_OF_DATA.some(({ deepest, words }) => depth <= deepest && words.test(textOf(name))),
  );
  if (found) return `${path}.${found}`;
  for (const name of names) {
    const below = findField(fields[name], read, `${path}.${name}`, depth);
    if (below) return below;
  }
  return undefined;
}
