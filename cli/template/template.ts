// A template's sections, with their shape checked.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { isLoop, loopProblem } from './language-extensions.ts';
import { callsMacro, holdsMacro, MACRO_CALL, ownProperties, templateMacros } from './macros.ts';
import type { Parsed } from './parse.ts';
import type { Source } from './source.ts';
import { didYouMean } from './suggest.ts';

export interface Template {
  /** The text as it was given, and the same as JSON with each short tag in its long form. */
  text: string;
  body: JsonObject;
  source: Source;
  warnings: string[];
  /** A macro that is not run here may rewrite any part of it. */
  hasMacro: boolean;
  parameters: Map<string, JsonObject>;
  mappings: Map<string, JsonObject>;
  conditions: Map<string, JsonObject>;
  resources: Map<string, ResourceDefinition>;
  outputs: Map<string, JsonObject>;
  /** Set while a loop waits for parameter values. A sample item stands in until `withParameters` is called. */
  provisional?: { parsed: Parsed; awaits: string[] };
}

export interface ResourceDefinition {
  logicalId: string;
  type: string;
  properties: JsonObject;
  condition: string | undefined;
  dependsOn: string[];
  /** As written, for the policies, `Metadata` and line numbers. */
  body: JsonObject;
}

const SECTIONS = words(
  'AWSTemplateFormatVersion Description Metadata Parameters Rules Mappings Conditions Transform Resources Outputs Hooks Globals',
);
const RESOURCE_KEYS = words(
  'Type Properties DependsOn Condition Metadata DeletionPolicy UpdateReplacePolicy UpdatePolicy CreationPolicy Version Description Connectors IgnoreGlobals',
);
const OUTPUT_KEYS = words('Value Description Export Condition');
const MOST_ENTRIES: Record<string, number> = { Parameters: 200, Mappings: 200, Resources: 500, Outputs: 200 };

function words(text: string): string[] {
  return text.split(' ');
}

export function templateOf(text: string, { body, source, warnings }: Parsed): Template {
  if (!isJsonObject(body)) throw source.failure('a template is a map with a Resources section', body);
  if (body.apiVersion && body.kind) {
    throw source.failure('this is Kubernetes YAML. Turn it into a template with "cfn-kube convert"', body);
  }

  const hasMacro = templateMacros(body).length > 0;

  const refuseStrays = (object: JsonObject, known: string[], owner: string): void => {
    if (hasMacro || callsMacro(object)) return;
    const stray = Object.keys(object).find((key) => !known.includes(key));
    if (stray !== undefined)
      throw source.failure(`${owner} has no key ${stray}${didYouMean(stray, known)}`, object, stray);
  };

  const section = (name: string): Map<string, JsonObject> => {
    const content = body[name] ?? {};
    if (!isJsonObject(content)) throw source.failure(`${name} must be a map`, body, name);
    const entries = Object.entries(content).flatMap(([key, value]): [string, JsonObject][] => {
      if (isLoop(key)) throw source.failure(`${key} ${loopProblem(body)}`, content, key);
      // What only a macro makes into an entry cannot be read.
      if (key === MACRO_CALL || (hasMacro && !isJsonObject(value))) return [];
      if (callsMacro(value) && ['Resources', 'Outputs'].includes(name) && !value.Type && !value.Value) return [];
      if (name !== 'Conditions' && !hasMacro && !/^[A-Za-z0-9]{1,255}$/.test(key)) {
        throw source.failure(`the name ${key} must be letters and digits only`, content, key);
      }
      if (!isJsonObject(value)) throw source.failure(`${name}.${key} must be a map`, content, key);
      return [[key, value]];
    });
    const most = MOST_ENTRIES[name] ?? Number.POSITIVE_INFINITY;
    if (entries.length > most) throw source.failure(`CloudFormation allows at most ${most} ${name}`, body, name);
    return new Map(entries);
  };

  const definitionOf = (logicalId: string, resource: JsonObject): ResourceDefinition => {
    refuseStrays(resource, RESOURCE_KEYS, `the resource ${logicalId}`);
    const { Type: type, Properties: properties = {}, Condition: condition, DependsOn = [] } = resource;
    const wrong = (key: string, what: string): Error =>
      source.failure(`${logicalId}: ${key} must be ${what}`, resource, key);
    const dependsOn: Json[] = Array.isArray(DependsOn) ? DependsOn : [DependsOn];
    if (typeof type !== 'string' || !(hasMacro || /^(Custom::[\w@-]{1,52}|\w+(::\w+){2,3})$/.test(type))) {
      throw wrong('Type', 'a resource type, such as Custom::KubeManifest');
    }
    if (!isJsonObject(properties)) throw wrong('Properties', 'a map');
    if (condition !== undefined && typeof condition !== 'string') throw wrong('Condition', "a condition's name");
    if (!dependsOn.every((name) => typeof name === 'string'))
      throw wrong('DependsOn', 'a logical id or a list of them');
    return { logicalId, type, properties: ownProperties(type, properties), condition, dependsOn, body: resource };
  };

  refuseStrays(body, SECTIONS, 'a template');
  const resources = new Map([...section('Resources')].map(([id, resource]) => [id, definitionOf(id, resource)]));
  if (resources.size === 0 && !hasMacro && !holdsMacro(body.Resources))
    throw source.failure('a template needs at least one resource under Resources', body);
  const parameters = section('Parameters');
  for (const [name, parameter] of parameters) {
    if (typeof parameter.Type !== 'string')
      throw source.failure(`the parameter ${name} needs a Type`, body.Parameters, name);
    if (resources.has(name)) throw source.failure(`${name} names a parameter and a resource`, body.Resources, name);
  }
  const outputs = section('Outputs');
  for (const [name, output] of outputs) {
    refuseStrays(output, OUTPUT_KEYS, `the output ${name}`);
    if (output.Value === undefined) throw source.failure(`the output ${name} needs a Value`, body.Outputs, name);
  }
  const [mappings, conditions] = [section('Mappings'), section('Conditions')];
  return { text, body, source, warnings, hasMacro, parameters, mappings, conditions, resources, outputs };
}
