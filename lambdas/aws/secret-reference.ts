// The syntax of CloudFormation's dynamic references, for the two kinds that it leaves to custom resources.
import { Failure } from '../runtime/errors.ts';

const OPENING = /\{\{resolve:(?:secretsmanager|ssm-secure):/;
const REFERENCE = new RegExp(`${OPENING.source}[^{}]*(?:\\}\\})?`, 'g');
const SECRET_FORM = '{{resolve:secretsmanager:secret-id:SecretString:json-key:version-stage:version-id}}';
const PARAMETER_FORM = '{{resolve:ssm-secure:parameter-name:version}}';
const SECRET_ID = /^[\w/+=.@!:-]{1,2048}$/;
const PARAMETER_NAME = /^[\w/.:-]{1,2048}$/;

export type SecretSource =
  | { service: 'secretsmanager'; id: string; versionStage?: string; versionId?: string }
  | { service: 'ssm-secure'; id: string; version?: string };

export interface SecretReference {
  source: SecretSource;
  jsonKey?: string;
}

export function hasSecretReference(text: string): boolean {
  return OPENING.test(text);
}

export function referencesIn(text: string): string[] {
  return text.match(REFERENCE) ?? [];
}

/** One pass: what `replace` returns is never read again. */
export function replaceReferences(text: string, replace: (reference: string) => string): string {
  return text.replace(REFERENCE, replace);
}

/** Takes one item of `referencesIn`. */
export function parseReference(reference: string): SecretReference {
  const [, service, ...segments] = reference.slice(2, -2).split(':');
  const isSecret = reference.startsWith('{{resolve:secretsmanager:');
  const refuse = (problem: string): Failure => {
    // An unclosed reference runs on into whatever follows it, so only its first word is quoted.
    const shown = /^\S{1,200}/.exec(reference)?.[0];
    return new Failure(`The reference ${shown} ${problem}. The form is ${isSecret ? SECRET_FORM : PARAMETER_FORM}`);
  };
  if (!reference.endsWith('}}')) throw refuse('is not closed');

  const arnSegments = isSecret ? 7 : 6;
  const id = segments
    .splice(0, segments[0] === 'arn' && segments[2] && segments.length >= arnSegments ? arnSegments : 1)
    .join(':');
  if (!(isSecret ? SECRET_ID : PARAMETER_NAME).test(id)) throw refuse('has no valid name or ARN');
  if (segments.length > (isSecret ? 4 : 1)) throw refuse('has too many parts');
  const [first, jsonKey, versionStage, versionId] = segments.map((segment) => segment || undefined);
  if (service === 'ssm-secure') {
    if (first && !/^[\w.-]+$/.test(first)) throw refuse('has no valid version');
    return { source: { service, id, version: first } };
  }
  if (first && first !== 'SecretString') throw refuse('must say SecretString after the name');
  if (versionStage && versionId) throw refuse('may name a version stage or a version id, not both');
  return { source: { service: 'secretsmanager', id, versionStage, versionId }, jsonKey };
}
