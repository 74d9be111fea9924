import { type Json, stringifyJson } from '../../contract/json.ts';

/** JSON, with escapes for what Helm's YAML reader would refuse or fold. */
export function valuesText(values: Json): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${stringifyJson(values).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped)}\n`;
}
