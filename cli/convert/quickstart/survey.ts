// What a template holds for any values of its parameters. Its mistakes are `lint`'s to report.
import type { JsonObject } from '../../../lambdas/contract/json.ts';
import { kubeManifest } from '../../../lambdas/contract/kube-manifest.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { inEachCase, openBindings } from '../../lint/cases.ts';
import { checkContent } from '../../lint/content.ts';
import { removedApisIn } from '../../lint/removed-apis.ts';
import { Evaluator } from '../../template/evaluate.ts';
import { findNestedTemplate, NESTED_STACK } from '../../template/nested.ts';
import { parseTemplate } from '../../template/read.ts';
import type { ResourceDefinition, Template } from '../../template/template.ts';
import type { Input } from '../inputs.ts';

const MANIFEST_TYPES = ['Custom::KubeManifest', 'AWSQS::Kubernetes::Resource'];

/** Each nested stack, with the local files that its TemplateURL can stand for. */
export function nestedStacksOf(input: Input): { logicalId: string; files: string[] }[] {
  return resourcesOf(input, [NESTED_STACK]).map(({ template, definition }) => {
    const files = casesOf(template, definition, 'TemplateURL').flatMap(
      ({ TemplateURL }) => findNestedTemplate(template, definition, String(TemplateURL)) ?? [],
    );
    return { logicalId: definition.logicalId, files: [...new Set(files)] };
  });
}

export function removedApisOf(input: Input): string[] {
  return resourcesOf(input, MANIFEST_TYPES).flatMap(({ template, definition }) => {
    const cases = casesOf(template, definition, 'Manifest');
    const objects = cases.flatMap((properties) => checkContent(kubeManifest, properties).objects ?? []);
    return removedApisIn(objects).map((warning) => `${definition.logicalId}: ${warning}`);
  });
}

function resourcesOf({ name, text }: Input, types: string[]): { template: Template; definition: ResourceDefinition }[] {
  return unlessRefused(() => {
    const template = parseTemplate(text, name, () => {});
    const definitions = [...template.resources.values()].filter(({ type }) => types.includes(type));
    return definitions.map((definition) => ({ template, definition }));
  });
}

/** One property: with the parameters' defaults, and for each way that its conditions can turn out. */
function casesOf(template: Template, definition: ResourceDefinition, name: string): JsonObject[] {
  const only = { ...definition, properties: { [name]: definition.properties[name] } };
  const evaluate = (evaluator: Evaluator): JsonObject[] => unlessRefused(() => [evaluator.properties(only)]);
  return [
    ...evaluate(new Evaluator(template, openBindings(template, new Map(), true))),
    ...inEachCase(template, openBindings(template, new Map(), false), evaluate),
  ];
}

function unlessRefused<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}
