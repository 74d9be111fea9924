// References to secrets, which the workers resolve. `{{resolve:...}}` is CloudFormation's own syntax. It refuses a
// template with `{{resolve:ssm-secure:...}}` in a custom resource, so there is also `{{cfn-kube:...}}`, which it ignores.

// Any service opens one of ours, so that a misspelt one is refused and does not become the password.
const OPENING = /\{\{(?:resolve:(?:secretsmanager|ssm-secure)|cfn-kube):/;
const REFERENCE = new RegExp(`${OPENING.source}[^{}]*(?:\\}\\})?`, 'g');
const REFUSED_OPENING = '{{resolve:ssm-secure:';
const SECRET_PARTS = 'secretsmanager:secret-id:SecretString:json-key:version-stage:version-id';
const PARAMETER_FORM = '{{cfn-kube:ssm-secure:parameter-name:version}}';
const SECRET_ID = /^[\w/+=.@!:-]{1,2048}$/;
const PARAMETER_NAME = /^[\w/.:-]{1,2048}$/;
const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;

/** How any reference starts, whoever resolves it. For text whose final form is known only at deploy time. */
export const ANY_REFERENCE = /\{\{(resolve|cfn-kube):/;

export type SecretSource =
  | { service: 'secretsmanager'; id: string; versionStage?: string; versionId?: string }
  | { service: 'ssm-secure'; id: string; version?: string };

export interface SecretReference {
  source: SecretSource;
  jsonKey?: string;
}

export function hasSecretReference(text: string): boolean {
  return OPENING.test(decoded(text) ?? text);
}

export function referencesIn(text: string): string[] {
  return (decoded(text) ?? text).match(REFERENCE) ?? [];
}

/** One pass: what `replace` returns is never read again. Base64 stays base64. */
export function replaceReferences(text: string, replace: (reference: string) => string): string {
  const bytes = decoded(text);
  if (bytes === undefined) return text.replace(REFERENCE, replace);
  const replaced = bytes.replace(REFERENCE, (reference) => Buffer.from(replace(reference)).toString('latin1'));
  return Buffer.from(replaced, 'latin1').toString('base64');
}

/** `Fn::Base64` encodes a reference unresolved. These are the bytes of such a text, one character each. */
function decoded(text: string): string | undefined {
  const bytes = BASE64.test(text) ? Buffer.from(text, 'base64').toString('latin1') : '';
  return OPENING.test(bytes) ? bytes : undefined;
}

/** Whether CloudFormation would refuse a template that has this text in a custom resource. */
export function hasRefusedReference(text: string): boolean {
  return text.includes(REFUSED_OPENING);
}

/** The same text with references that CloudFormation accepts. It also works on the pieces of an `Fn::Join`. */
export function withAcceptedReferences(text: string): string {
  return text.replaceAll(REFUSED_OPENING, '{{cfn-kube:ssm-secure:');
}

/** Takes one item of `referencesIn`. */
export function parseReference(reference: string): SecretReference | { problem: string } {
  const [resolver, service, ...segments] = reference.slice(2).replace(/\}\}$/, '').split(':');
  const isSecret = service === 'secretsmanager';
  const secretForm = `{{${resolver}:${SECRET_PARTS}}}`;
  const refuse = (problem: string, form = isSecret ? secretForm : PARAMETER_FORM): { problem: string } => {
    // An unclosed reference runs on into whatever follows it, so only its first word is quoted.
    const shown = /^\S{1,200}/.exec(reference)?.[0];
    return { problem: `The reference ${shown} ${problem}. The form is ${form}` };
  };
  if (!isSecret && service !== 'ssm-secure') {
    return refuse('names neither secretsmanager nor ssm-secure', `${secretForm} or ${PARAMETER_FORM}`);
  }
  if (!reference.endsWith('}}')) return refuse('is not closed');

  const arnSegments = isSecret ? 7 : 6;
  const id = segments
    .splice(0, segments[0] === 'arn' && segments[2] && segments.length >= arnSegments ? arnSegments : 1)
    .join(':');
  if (!(isSecret ? SECRET_ID : PARAMETER_NAME).test(id)) return refuse('has no valid name or ARN');
  if (segments.length > (isSecret ? 4 : 1)) return refuse('has too many parts');
  const [first, jsonKey, versionStage, versionId] = segments.map((segment) => segment || undefined);
  if (!isSecret) {
    if (first && !/^[\w.-]+$/.test(first)) return refuse('has no valid version');
    return { source: { service: 'ssm-secure', id, version: first } };
  }
  if (first && first !== 'SecretString') return refuse('must say SecretString after the name');
  if (versionStage && versionId) return refuse('may name a version stage or a version id, not both');
  return { source: { service: 'secretsmanager', id, versionStage, versionId }, jsonKey };
}
