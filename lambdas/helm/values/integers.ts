// Helm reads every number of a values file as a float: 123456789012 renders as 1.23456789012e+11, and `gt .Values.n 1`
// fails. Only --set gives it an integer. Each path is escaped, and is one argument behind `--set=`.
import { canonicalJson, type JsonObject } from '../../contract/json.ts';
import type { Redactor } from '../../runtime/redactor.ts';
import type { Chart } from '../chart/archive.ts';
import { leavesOf, setValueAt, type ValuePath, valueAt } from '../value-tree.ts';
import type { GivenValues } from './compose.ts';
import { declaredAt } from './declared.ts';
import { formatPath } from './path.ts';

const FIRST_WITH_EXPONENT = 1_000_000;
const MOST_FLAGS = 1000;
const DEEPEST_PATH = 30;
const LONGEST_SETTING = 1000;
const SECRET_KEY = /(password|passwd|passphrase|secret|token|key|pin)$/i;

/** The flags that keep integers whole. A large one that may not be on a command line becomes its digits, in `values`. */
export function settleIntegers(
  values: JsonObject,
  settings: GivenValues['settings'],
  chart: Chart,
  redactor: Redactor,
): string[] {
  const plain = settings.filter(({ written, resolved }) => canonicalJson(written) === canonicalJson(resolved));
  const leaves = plain.flatMap(({ path }) => [...leavesOf(valueAt(values, path), path)]);
  const setPaths = new Set(leaves.map(([path]) => formatPath(path)));
  const flags: string[] = [];
  for (const [path, value] of [...leavesOf(values)]) {
    const isInteger = typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value);
    const isLarge = isInteger && Math.abs(Number(value)) >= FIRST_WITH_EXPONENT;
    if (!isInteger || !(isLarge || setPaths.has(formatPath(path)))) continue;
    const { bySchema, byDefault } = declaredAt(chart, path);
    // A chart whose default is a number is written for a float.
    if (!isLarge && byDefault === 'number') continue;
    const setting = `${formatPath(path)}=${value}`;
    const isSecret = redactor.reveals(setting) || SECRET_KEY.test(String(path.at(-1)));
    if (!isSecret && fits(path, setting)) flags.push(`--set=${setting}`);
    else if (isLarge && (bySchema.length === 0 || bySchema.includes('string'))) setValueAt(values, path, String(value));
  }
  return flags.slice(0, MOST_FLAGS);
}

function fits(path: ValuePath, setting: string): boolean {
  const isShort = path.length <= DEEPEST_PATH && setting.length <= LONGEST_SETTING;
  return isShort && !path.includes('') && /^[ -~]+$/.test(setting);
}
