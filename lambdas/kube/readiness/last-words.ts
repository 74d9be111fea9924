// A program that fails often prints what it was given, and a diagnosis quotes it. So the redactor must know that too.
import pMap from 'p-map';
import { isJsonObject, type Json } from '../../contract/json.ts';
import { looksLikePassword } from '../../runtime/credentials/looks.ts';
import { credentialsIn } from '../../runtime/credentials/search.ts';
import { orElse } from '../../runtime/errors.ts';
import type { Redactor } from '../../runtime/redactor.ts';
import { credentialsOf, mapFreeText } from '../credentials.ts';
import type { ClusterReader, KubeObject } from '../object.ts';
import { hideSecretsAmong } from '../secret-texts.ts';

/** Teaches the redactor what a pod, or a custom object, was given. False if one of its Secrets cannot be read. */
export async function hideWhatItWasGiven(reader: ClusterReader, object: KubeObject): Promise<boolean> {
  const { redactor, readOnly } = reader.scope;
  if (readOnly) return false;
  const { namespace, name } = object.metadata;
  const given = { ...object, metadata: { name }, status: undefined };
  mapFreeText(given, (field) => {
    for (const { start, end } of credentialsOf(field)) redactor.add(field.text.slice(start, end));
    // CloudFormation does not say which values were NoEcho parameters.
    if (field.path.includes('env') && !/\s/.test(field.text) && looksLikePassword(field.text)) redactor.add(field.text);
    return field.text;
  });

  const names = namespace ? new Set(secretsNamedIn(object.spec)) : [];
  const read = (secret: string): Promise<KubeObject | undefined | 'unreadable'> =>
    reader.get({ apiVersion: 'v1', kind: 'Secret', namespace, name: secret }).catch(orElse('unreadable' as const));
  const secrets = await pMap(names, read, { concurrency: 4 });
  hideSecretsAmong(redactor, [object, ...secrets.filter((secret) => typeof secret === 'object')]);
  return !secrets.includes('unreadable');
}

/** Those that it got from somewhere that we cannot see. A word such as `expired` after `token:` is the cause, and stays. */
export function hideCredentialsIn(redactor: Redactor, words: string): void {
  for (const { start, end, isVague } of credentialsIn(words)) {
    const parts = words.slice(start, end).split(isVague ? /[\s"'`,;()]+/ : /\s+/);
    for (const part of parts.filter(looksLikePassword)) redactor.add(part);
  }
}

function* secretsNamedIn(value: Json | undefined, key = ''): Generator<string> {
  if (Array.isArray(value)) for (const item of value) yield* secretsNamedIn(item, key);
  else if (isJsonObject(value)) {
    const isReference = /secret(Key)?(Ref)?$/i.test(key);
    for (const [inner, item] of Object.entries(value))
      yield* secretsNamedIn(item, isReference && inner === 'name' ? 'secretName' : inner);
  } else if (typeof value === 'string' && /secretName$/i.test(key) && /^[a-z\d][a-z\d.-]*$/.test(value)) yield value;
}
