// Helm reads every number of a values file as a float: 123456789012 renders as 1.23456789012e+11, and `gt .Values.n 1`
// fails. Only --set gives it an integer. Each path is escaped, and is one argument behind `--set=`.

import { canonicalJson, type JsonObject } from '../../contract/json.ts';
import { leavesOf, type ValuePath, valueAt } from '../../kube/fields.ts';
import { isCredential } from '../../runtime/credentials/search.ts';
import type { Redactor } from '../../runtime/redactor.ts';
import { type Chart, mentions } from '../chart/archive.ts';
import { setValueAt } from '../value-tree.ts';
import type { GivenValues } from './compose.ts';
import { declaredAt } from './declared.ts';
import { formatPath } from './path.ts';

const FIRST_WITH_EXPONENT = 1_000_000;
const MOST_FLAGS = 1000;
const DEEPEST_PATH = 30;
const LONGEST_SETTING = 1000;
const FLOAT_VERB = /printf "[^"]*%[-+#\d.]*[efg]/;
const MISPRINTED = /%![efg]\((?:int64|string)=\s*(-?\d+)\)/gi;
/** No YAML value starts with a percent sign. */
const MISPRINTED_UNQUOTED = /found character that cannot start any token/;
const WANTS_FLOAT =
  /at <([^>]*)>:\s+(?:error calling \w+: incompatible types for comparison|wrong type for value; expected float64)/;

/** The flags that keep integers whole. A large one that may not be on a command line becomes its digits, in `values`. */
export function integerFlags(
  values: JsonObject,
  settings: GivenValues['settings'],
  chart: Chart,
  redactor: Redactor,
  floats: ReadonlySet<string> = new Set(),
): string[] {
  const plain = settings.filter(({ written, resolved }) => canonicalJson(written) === canonicalJson(resolved));
  const leaves = plain.flatMap(({ path }) => [...leavesOf(valueAt(values, path), path)]);
  const setPaths = new Set(leaves.map(([path]) => formatPath(path)));
  const flags: string[] = [];
  for (const [path, value] of [...leavesOf(values)]) {
    const isInteger = typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value);
    const isLarge = isInteger && Math.abs(Number(value)) >= FIRST_WITH_EXPONENT;
    if (!isInteger || floats.has(String(value)) || !(isLarge || setPaths.has(formatPath(path)))) continue;
    const { bySchema, byDefault } = declaredAt(chart, path);
    // A chart whose default is a number is written for a float.
    if (!isLarge && byDefault === 'number') continue;
    const setting = `${formatPath(path)}=${value}`;
    const isNamedSecret = byDefault !== 'number' && isCredential(String(path.at(-1)), String(value));
    const isSecret = redactor.reveals(setting) || isNamedSecret;
    if (!isSecret && fits(path, setting)) flags.push(`--set=${setting}`);
    else if (isLarge && (bySchema.length === 0 || bySchema.includes('string'))) setValueAt(values, path, String(value));
  }
  return flags.slice(0, MOST_FLAGS);
}

/** Whether a rendering is needed to tell. Most releases have no large integer. */
export function mayWantFloats(chart: Chart, values: JsonObject): boolean {
  const integers = [...leavesOf(values)].filter(([, value]) => Number.isSafeInteger(value));
  if (integers.some(([, value]) => Math.abs(Number(value)) >= FIRST_WITH_EXPONENT)) return true;
  return integers.length > 0 && mentions(chart, FLOAT_VERB);
}

/**
 * The integers, as digits, that the chart turns out to need as the floats that `helm --values` would give it. The
 * `evidence` is what Helm rendered with them as integers, or its error.
 */
export function floatsWanted(evidence: string, chart: Chart, values: JsonObject): string[] {
  const integers = [...leavesOf(values)].filter(([, value]) => Number.isSafeInteger(value));
  const misprinted = [...evidence.matchAll(MISPRINTED)].map(([, digits]) => digits);
  const action = WANTS_FLOAT.exec(evidence)?.[1]?.split(/\W+/);
  const isUnparsed = MISPRINTED_UNQUOTED.test(evidence) && mentions(chart, FLOAT_VERB);
  const isFormatted = (key: string): boolean =>
    /^\w+$/.test(key) &&
    mentions(chart, new RegExp(`${FLOAT_VERB.source}[^}]*\\.${key}\\b|\\.${key} *\\| *${FLOAT_VERB.source}`));
  const named = integers.filter(([path, value]) => {
    const key = String(path.at(-1));
    return misprinted.includes(String(value)) || action?.includes(key) || (isUnparsed && isFormatted(key));
  });
  // A variable or a helper hides which value it was.
  const large = integers.filter(([, value]) => Math.abs(Number(value)) >= FIRST_WITH_EXPONENT);
  return (named.length > 0 || !(action || isUnparsed) ? named : large).map(([, value]) => String(value));
}

/** Where the same chart prints one of these floats plainly, it still gives digits. */
export function withoutExponents(rendered: string, floats: ReadonlySet<string>): string {
  if (floats.size === 0) return rendered;
  return rendered.replace(/(?<![\d.])\d(\.\d+)?e\+\d\d(?!\d)/g, (text) => {
    const digits = String(Number(text));
    return floats.has(digits) || floats.has(`-${digits}`) ? digits : text;
  });
}

function fits(path: ValuePath, setting: string): boolean {
  const isShort = path.length <= DEEPEST_PATH && setting.length <= LONGEST_SETTING;
  return isShort && !path.includes('') && /^[ -~]+$/.test(setting);
}
