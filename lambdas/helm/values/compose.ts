// ValueYaml, CustomValueYaml and Values become one tree, in which later ones win.

import { download, gunzipIfNeeded } from '../../aws/download.ts';
import { resolveSecrets } from '../../aws/secrets.ts';
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { isJsonObject, type Json, type JsonObject, mapStrings, stringsIn } from '../../contract/json.ts';
import { LIMITS } from '../../contract/limits.ts';
import { replaceReferences } from '../../contract/secret-reference.ts';
import { type ValuePath, valueAt } from '../../kube/fields.ts';
import { decodeText } from '../../kube/parsing/text.ts';
import { digest } from '../../runtime/digest.ts';
import { Failure } from '../../runtime/errors.ts';
import { displayUrl } from '../../runtime/redactor.ts';
import type { Scope } from '../../runtime/resource.ts';
import type { Chart } from '../chart/archive.ts';
import { mergeValues, setValueAt } from '../value-tree.ts';
import { hasKey } from './declared.ts';
import { parseValues } from './parse.ts';
import { parsePath, withDottedKeys } from './path.ts';
import { describeGuess, type Origin, typedValue } from './types.ts';

const VALUES_FILE = {
  what: 'the values file',
  maxBytes: LIMITS.manifestBytes,
  wayOut: 'Keep large data out of values',
};

export type ValueProperties = Pick<HelmReleaseProperties, 'ValueYaml' | 'CustomValueYaml' | 'Values'>;

/** All that can be read without the chart, which is needed only for the types. */
export interface GivenValues {
  files: JsonObject;
  settings: { path: ValuePath; written: Json; resolved: Json }[];
}

export async function readValues(scope: Scope, properties: ValueProperties): Promise<GivenValues> {
  const { ValueYaml = '', CustomValueYaml, Values = {} } = properties;
  const paths = Object.keys(Values).map((key) => ({ key, path: parsePath(key) }));
  const items = paths
    .flatMap(({ path }) => path)
    .reduce<number>((sum, key) => sum + (typeof key === 'number' ? key : 0), 0);
  // An index costs memory for every item before it.
  if (items > LIMITS.helmValues)
    throw new Failure(`The indexes in Values add up to over the limit of ${LIMITS.helmValues}. Give the lists whole`);

  const inline = await readInline(scope, ValueYaml);
  const remote = CustomValueYaml ? await readRemote(scope, CustomValueYaml) : {};
  const resolved = await resolveSecrets(scope, Values);
  return {
    files: mergeValues(inline, remote),
    settings: paths.map(({ key, path }) => ({ path, written: Values[key] ?? null, resolved: resolved[key] ?? null })),
  };
}

export interface Composed {
  values: JsonObject;
  /** With their paths as this chart reads them. */
  settings: GivenValues['settings'];
  /** Each value whose type only its text told, as `a.b (number)`. */
  guesses: string[];
}

export function composeValues(given: GivenValues, chart: Chart): Composed {
  // CloudFormation does not keep the order of keys, so the more specific path wins.
  const settings = given.settings
    .map((setting) => ({ ...setting, path: withDottedKeys(setting.path, (path) => hasKey(chart, path)) }))
    .sort((a, b) => a.path.length - b.path.length);
  const guesses: string[] = [];
  const typed = (value: Json, written: Json | undefined, path: ValuePath, origin: Origin): Json => {
    if (typeof value === 'string') {
      const result = typedValue(chart, path, value, value === written ? origin : 'secret');
      if (result.isGuess) guesses.push(describeGuess(path, result.value));
      return result.value;
    }
    const child = (item: Json | undefined, key: string | number): Json =>
      typed(item ?? null, valueAt(written, [key]), [...path, key], 'nested');
    if (Array.isArray(value)) return value.map(child);
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, child(item, key)]));
  };
  // A copy, since YAML aliases share their parts.
  const values = mapStrings(given.files, String) as JsonObject;
  for (const { path, written, resolved } of settings) setValueAt(values, path, typed(resolved, written, path, 'path'));
  return { values, settings, guesses };
}

/** An unquoted `{{resolve:...}}` is no valid YAML, so each reference is a plain word while the text is parsed. */
async function readInline(scope: Scope, text: string): Promise<JsonObject> {
  const references: string[] = [];
  const word = `ref${digest(text)}x`;
  const plain = replaceReferences(text, (reference) => `${word}${references.push(reference) - 1}x`);
  if (plain.trim() === `${word}0x`) {
    const values = parseValues(await resolveSecrets(scope, text.trim()), 'The secret in ValueYaml');
    for (const secret of stringsIn(values)) scope.redactor.add(secret);
    return values;
  }
  const words = new RegExp(`${word}(\\d+)x`, 'g');
  const restore = (value: string): string => value.replace(words, (_word, index) => references[index] ?? '');
  return resolveSecrets(scope, mapStrings(parseValues(plain, 'ValueYaml'), restore) as JsonObject);
}

async function readRemote(scope: Scope, given: string): Promise<JsonObject> {
  const url = await resolveSecrets(scope, given);
  const source = `CustomValueYaml ${displayUrl(url)}`;
  const bytes = gunzipIfNeeded(await download(scope, url, VALUES_FILE), VALUES_FILE);
  return parseValues(decodeText(bytes, source), source);
}
