// The checks of one template, which `lint`, `try` and `diff` share.
import { contractOf } from '../../lambdas/contract/index.ts';
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { holdsMacro, MACRO_CALL, templateMacros } from '../template/macros.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import { type Attributes, attributesOf, checkAttributes } from './attributes.ts';
import { checkContent } from './content.ts';
import { checkDynamicReferences, checkReferenceCount } from './dynamic-references.ts';
import { otherProviderWarning } from './old-providers.ts';
import { type Complaint, lineAt, type Problem, problemFrom } from './problem.ts';
import { checkProperties } from './properties.ts';
import { checkVersions } from './versions.ts';

export interface EvaluatedResource {
  definition: ResourceDefinition;
  /** Its properties, for each way that the conditions can turn out. */
  cases: JsonObject[];
  /** The template of a nested stack. */
  nested?: Template;
}

export function checkResources(template: Template, resources: EvaluatedResource[]): Problem[] {
  const { source } = template;
  const problems = [...template.warnings.map((text) => problemFrom(text, source.name, 'warning'))];
  for (const [owner, key] of templateMacros(template.body)) {
    const message = `this ${key} is a macro, which is not run here. The template is taken as it is written`;
    problems.push({ severity: 'warning', file: source.name, line: source.lineOf(owner, key), message });
  }
  const attributes = new Map<string, Attributes[]>();
  for (const { definition, cases, nested } of resources) {
    if (isKubernetesType(definition.type) && holdsMacro(definition.body)) {
      const message = `${MACRO_CALL} is not run here, so its properties are not known`;
      problems.push(located(template, definition, { severity: 'warning', message }));
      continue;
    }
    const results = cases.map((properties) => checkCase(definition, properties));
    // A wrong value is wrong in any case. A wrong combination may be one that the parameters never make.
    const isSure = ({ path, message }: Complaint): boolean =>
      path !== undefined || results.every(({ complaints }) => complaints.some((other) => other.message === message));
    const complaints = results.flatMap((result) => result.complaints).filter(isSure);
    const warning = otherProviderWarning(definition);
    if (warning) complaints.push({ severity: 'warning', message: warning });
    problems.push(...complaints.map((complaint) => located(template, definition, complaint)));
    const outputs = nested &&
      !nested.provisional &&
      !nested.hasMacro &&
      !holdsMacro(nested.body.Outputs) && { names: [...nested.outputs.keys()].map((name) => `Outputs.${name}`) };
    attributes.set(definition.logicalId, outputs ? [outputs] : results.flatMap((result) => result.attributes ?? []));
  }
  return [
    ...problems,
    ...checkAttributes(template, attributes),
    ...checkReferenceCount(template),
    ...checkVersions(template),
  ];
}

function checkCase(
  { type }: ResourceDefinition,
  properties: JsonObject,
): { complaints: Complaint[]; attributes?: Attributes } {
  const references = checkDynamicReferences(type, properties);
  const contract = contractOf(type);
  if (!contract) return { complaints: references };
  const { complaints, objects } = checkContent(contract, properties);
  return {
    complaints: [...checkProperties(contract, type, properties), ...references, ...complaints],
    attributes: attributesOf(contract, properties, objects),
  };
}

function located({ source }: Template, definition: ResourceDefinition, complaint: Complaint): Problem {
  const { logicalId, properties, body } = definition;
  const { severity, message, path = [], lineInText } = complaint;
  const line = lineAt(source, properties, path) ?? source.lineOf(body, 'Type');
  const textLine = line && lineInText && source.lineInBlock(line, lineInText);
  return { severity, file: source.name, line: textLine || line, message: `${logicalId}: ${message}` };
}
