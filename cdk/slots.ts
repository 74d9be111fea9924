// A template's text is often joined around what only the deployment will tell. With slots in those places, it can be parsed.
import { isJsonObject, type Json, mapStrings } from '../lambdas/contract/json.ts';

// A plain word in YAML, so that it may also stand outside quotes.
const SLOT = /__cfn_kube_slot_(\d+)__/;

/** The texts and the functions that `value` is joined from. */
export function partsOf(value: Json): Json[] {
  const [separator, items] = (isJsonObject(value) && (value['Fn::Join'] as Json[] | undefined)) || [];
  if (!Array.isArray(items)) return [value];
  return items.flatMap((item, index) => (index > 0 && separator ? [separator, ...partsOf(item)] : partsOf(item)));
}

/** What `parse` makes of the text of `parts`, with the functions put back where their values would have ended up. */
export function parseAround(parts: Json[], parse: (text: string) => Json): Json {
  const text = parts.map((part, index) => (typeof part === 'string' ? part : `__cfn_kube_slot_${index}__`)).join('');
  return mapStrings(parse(text), (slotted) => {
    const pieces = slotted
      .split(SLOT)
      .map((piece, at) => (at % 2 ? (parts[Number(piece)] as Json) : piece))
      .filter(Boolean);
    return pieces.length > 1 ? { 'Fn::Join': ['', pieces] } : (pieces[0] ?? '');
  });
}
