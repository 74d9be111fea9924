// Which form of the Manifest property carries these objects unchanged.
import { canonicalJson, isJsonObject, type Json, stringifyJson } from '../../lambdas/contract/json.ts';
import { CRD, groupKind, groupOf, type KubeObject, labelOf, refOf } from '../../lambdas/kube/object.ts';
import { objectsOfText } from '../../lambdas/kube/parsing/documents.ts';
import { readYaml } from '../../lambdas/kube/parsing/yaml/read.ts';
import { retypeCrd } from '../../lambdas/kube/schema/crd.ts';
import { mapFields, mayNeedRetyping } from '../../lambdas/kube/schema/retype.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { writeYaml, yamlDocument } from './write-yaml.ts';

/** Groups whose every field has a type in the cluster's own schema. */
const BUILT_IN_GROUP =
  /^(|apps|autoscaling|batch|policy|(admissionregistration|apiregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|scheduling|storage)\.k8s\.io)$/;
/** Line breaks to YAML 1.1 but not to 1.2, and characters that YAML forbids. */
const UNSAFE_CHARACTER = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Why the map form might change an object on its way through CloudFormation, if it might. */
export function lossInMapForm(objects: KubeObject[]): string | undefined {
  for (const object of objects) {
    const loss = lossOfValue(object) ?? lossOfTypes(object);
    if (loss) return `${labelOf(refOf(object))} has ${loss}`;
  }
  const survives = isSame(objects, () => readYaml(writeYaml(yamlDocument(objects)), 'Manifest')[0]?.value);
  return survives ? undefined : 'some of the text has characters that YAML readers disagree on';
}

/** The `texts` as they were written, comments and all. JSON stands in when a template could not carry that exactly. */
export function textForm(objects: KubeObject[], texts = objects.map(exactYaml)): string {
  const written = texts
    .map((text) => text.replace(/\r\n?/g, '\n').replace(/^---[ \t]*\n/, ''))
    .map((text) => (text.endsWith('\n') ? text : `${text}\n`))
    .join('---\n');
  if (written.search(UNSAFE_CHARACTER) < 0 && isSame(objects, () => objectsOfText(written, 'Manifest'))) return written;
  return objects.map((object) => `${escapeUnsafe(stringifyJson(object))}\n`).join('');
}

/** YAML that reads back as `value`, or else JSON. */
export function exactYaml(value: Json): string {
  const yaml = writeYaml(yamlDocument(value));
  const isExact = yaml.search(UNSAFE_CHARACTER) < 0 && isSame(value, () => readYaml(yaml, 'Manifest')[0]?.value);
  return isExact ? yaml : `${escapeUnsafe(stringifyJson(value))}\n`;
}

/** For JSON and JavaScript, which share this escape. */
export function escapeUnsafe(quoted: string): string {
  return quoted.replace(UNSAFE_CHARACTER, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function lossOfValue(value: Json | undefined): string | undefined {
  if (value === null) return 'a null, which CloudFormation refuses';
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isSafeInteger(value))) {
    return 'a number that CloudFormation could round';
  }
  if (typeof value !== 'object') return undefined;
  for (const [key, item] of Object.entries(value)) {
    const loss = /^(Ref|Condition|<<|=)$|^Fn::/.test(key)
      ? `the key ${key}, which CloudFormation reserves`
      : lossOfValue(item);
    if (loss) return loss;
  }
  return undefined;
}

function lossOfTypes(object: KubeObject): string | undefined {
  if (BUILT_IN_GROUP.test(groupOf(object.apiVersion)) && object.kind !== 'ControllerRevision') return undefined;
  const sent = asSent(object) as KubeObject;
  const isExact =
    groupKind(object) === CRD
      ? isSame(object, () => retypeCrd(sent))
      : !mayNeedRetyping({ ...sent, metadata: undefined });
  return isExact ? undefined : 'numbers or flags whose type no built-in schema gives';
}

/** CloudFormation sends every scalar as a string. */
function asSent(value: Json): Json {
  if (Array.isArray(value)) return value.map(asSent);
  return isJsonObject(value) ? mapFields(value, asSent) : String(value);
}

function isSame(expected: Json, read: () => Json | undefined): boolean {
  try {
    return canonicalJson(read()) === canonicalJson(expected);
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}
