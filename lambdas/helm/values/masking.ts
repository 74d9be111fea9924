// Keeps a release's values out of logs and messages, since any of them may be a secret.
import type { JsonObject } from '../../contract/json.ts';
import { Redactor } from '../../runtime/redactor.ts';
import { leavesOf, type ValuePath, valueAt } from '../value-tree.ts';
import type { GivenValues } from './compose.ts';

const SENSITIVE_KEY = /passw|passphrase|secret|token|credential|(api|private|access|license|tls)[-_.]?key|auth$/i;
const NAMING_KEY = /(name|names|nameOverride|namespace|existing\w*|ref|pullSecrets?)$/i;
const SHORTEST_MASKED_VALUE = 8;

/** Values under keys such as `password` are secrets wherever they turn up. */
export function hideSensitiveValues(values: JsonObject, redactor: Redactor): void {
  for (const [path, value] of leavesOf(values)) {
    if (typeof value !== 'string' || value.length < SHORTEST_MASKED_VALUE) continue;
    if ((isSensitive(path) && !isNaming(path)) || value.includes('PRIVATE KEY-----')) redactor.add(value);
  }
}

/** Hides what `stored` has where `given` has a secret. With `given` unreadable, any text of `stored` may be one. */
export function hideFormerSecrets(stored: JsonObject, given: GivenValues | undefined, redactor: Redactor): void {
  hideSensitiveValues(stored, redactor);
  const leaves = given
    ? [...leavesOf(given.files), ...given.settings.flatMap(({ path, resolved }) => [...leavesOf(resolved, path)])]
    : [...leavesOf(stored)];
  for (const [path, value] of leaves) {
    const former = valueAt(stored, path);
    const isSecret = typeof value === 'string' && (!given || redactor.reveals(value));
    if (isSecret && former !== undefined) redactor.add(String(former));
  }
}

/** Helm quotes the values that it dislikes, and any of them may have been a NoEcho parameter. `names` stay legible. */
export function withoutValues(message: string, values: JsonObject, names: string[] = []): string {
  const redactor = new Redactor();
  for (const [path, value] of leavesOf(values)) {
    if (typeof value !== 'string' || isNaming(path)) continue;
    const mayBeSecret = value.length >= SHORTEST_MASKED_VALUE && !names.some((name) => name.includes(value));
    if (mayBeSecret || isSensitive(path)) redactor.add(value);
  }
  return redactor.redact(message);
}

function isSensitive(path: ValuePath): boolean {
  return SENSITIVE_KEY.test(lastKey(path));
}

function isNaming(path: ValuePath): boolean {
  return NAMING_KEY.test(lastKey(path));
}

function lastKey(path: ValuePath): string {
  return path.findLast((key) => typeof key === 'string') ?? '';
}
