// Keeps a release's values out of logs and messages, since any of them may be a secret.

import type { JsonObject } from '../../contract/json.ts';
import { UNKNOWN_VALUE } from '../../contract/plan.ts';
import { credentialsOf, mapFreeTextOfValues } from '../../kube/credentials.ts';
import { leavesOf, type ValuePath, valueAt } from '../../kube/fields.ts';
import { looksLikePassword } from '../../runtime/credentials/looks.ts';
import { Redactor } from '../../runtime/redactor.ts';
import type { GivenValues } from './compose.ts';
import { withDottedKeys } from './path.ts';

const NAMING_KEY = /(name|names|nameOverride|namespace|existing\w*|ref|pullSecrets?|^kind|^apiVersion)$/i;
const SHORTEST_MASKED_VALUE = 8;

/** The credentials among the values are secrets wherever they turn up. */
export function hideSensitiveValues(values: JsonObject, redactor: Redactor): void {
  for (const credential of credentialsAmong(values))
    if (credential.length >= SHORTEST_MASKED_VALUE) redactor.add(credential);
}

/** Hides what `stored` has where `given` has a secret. With `given` unreadable, any text of `stored` may be one. */
export function hideFormerSecrets(stored: JsonObject, given: GivenValues | undefined, redactor: Redactor): void {
  hideSensitiveValues(stored, redactor);
  const asStored = (path: ValuePath): ValuePath => withDottedKeys(path, (keys) => valueAt(stored, keys) !== undefined);
  const leaves = given
    ? [
        ...leavesOf(given.files),
        ...given.settings.flatMap(({ path, resolved }) => [...leavesOf(resolved, asStored(path))]),
      ]
    : [...leavesOf(stored)];
  // The command is not told a NoEcho parameter's value either, and stands a mark in for it.
  const mayBeNoEcho = (path: ValuePath, value: string): boolean =>
    value.includes(UNKNOWN_VALUE) &&
    looksLikePassword(String(valueAt(stored, path))) &&
    !/^(image|tag|repository)$/.test(lastKey(path));
  for (const [path, value] of leaves) {
    const former = valueAt(stored, path);
    const isSecret = typeof value === 'string' && (!given || redactor.reveals(value) || mayBeNoEcho(path, value));
    if (isSecret && former !== undefined) redactor.add(String(former));
  }
}

/** Helm quotes the values that it dislikes, and any of them may have been a NoEcho parameter. `names` stay legible. */
export function withoutValues(message: string, values: JsonObject, names: string[] = []): string {
  const redactor = new Redactor();
  for (const [path, value] of leavesOf(values)) {
    if (typeof value !== 'string' || isNaming(path)) continue;
    const mayBeSecret = value.length >= SHORTEST_MASKED_VALUE && !names.some((name) => name.includes(value));
    if (mayBeSecret) redactor.add(value);
  }
  for (const credential of credentialsAmong(values)) redactor.add(credential);
  return redactor.redact(message);
}

function credentialsAmong(values: JsonObject): string[] {
  const found: string[] = [];
  mapFreeTextOfValues(values, (field) => {
    for (const { start, end, isVague } of credentialsOf(field)) if (!isVague) found.push(field.text.slice(start, end));
    return field.text;
  });
  // A diff stands a mark in for what it does not know yet.
  return found.filter((text) => !text.includes(UNKNOWN_VALUE));
}

function isNaming(path: ValuePath): boolean {
  return NAMING_KEY.test(lastKey(path));
}

function lastKey(path: ValuePath): string {
  return path.findLast((key) => typeof key === 'string') ?? '';
}
