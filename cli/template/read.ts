import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { stringifyJson } from '../../lambdas/contract/json.ts';
import { MIB } from '../../lambdas/contract/limits.ts';
import { decodeText } from '../../lambdas/kube/parsing/text.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { checkTemplate, type OnMistake } from './check.ts';
import { type Bindings, Evaluator, UndecidedCondition } from './evaluate.ts';
import { cannotRead } from './files.ts';
import { expand } from './language-extensions.ts';
import { parseText } from './parse.ts';
import { referencesIn } from './references.ts';
import { holdsUnknown, unknownValue } from './stand-ins.ts';
import { type Template, templateOf } from './template.ts';

export async function readTemplate(path: string, onMistake?: OnMistake): Promise<Template> {
  // UTF-16 takes two bytes a character. Whatever is longer than that is over the limit in any encoding.
  const bytes = await buffer(createReadStream(path, { end: 2 * MIB + 2 })).catch((error) => {
    throw cannotRead(path, error);
  });
  if (bytes.length > 2 * MIB + 2) throw tooLarge(path);
  return parseTemplate(decodeText(bytes, path), path, onMistake);
}

/** Refuses what CloudFormation refuses before it starts on a stack. `name` is for messages, and finds nested templates. */
export function parseTemplate(text: string, name: string, onMistake?: OnMistake): Template {
  if (Buffer.byteLength(text) > MIB) throw tooLarge(name);
  const parsed = parseText(text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'), name);
  const { awaits, ...expanded } = expand(parsed);
  const template = templateOf(text, expanded);
  if (awaits) return { ...template, provisional: { parsed, awaits } };
  checkTemplate(template, onMistake);
  return template;
}

/** The template as CloudFormation processes it once the parameters have values, which a loop may depend on. */
export function withParameters(
  template: Template,
  { stackId, parameters }: Pick<Bindings, 'stackId' | 'parameters'>,
  onMistake?: OnMistake,
): Template {
  const { provisional, source } = template;
  if (!provisional) return template;
  const evaluator = new Evaluator(template, {
    stackId,
    parameters,
    resource: (name) => unknownValue(name),
    importValue: unknownValue,
  });
  const expanded = expand(provisional.parsed, (expression) => {
    const value = evaluator.value(expression);
    if (!holdsUnknown(value)) return value;
    const references = referencesIn(expression);
    const other = references.find(({ name }) => !parameters.has(name) && !name.startsWith('AWS::'));
    if (other) throw source.failure(`${other.name} is not a parameter, and a transform knows nothing else`, other.at);
    const names = references.map(({ name }) => name).join(', ');
    throw new UndecidedCondition(`${source.locate(expression)}: the transform needs a value. Give ${names} with -p`);
  });
  const processed = templateOf(stringifyJson(expanded.body), expanded);
  if (Buffer.byteLength(processed.text) > MIB) throw tooLarge(source.name);
  checkTemplate(processed, onMistake);
  return processed;
}

function tooLarge(name: string): Failure {
  return new Failure(
    `${name} is over CloudFormation's limit of 1 MB. Move large manifests to S3 and name them with Url`,
  );
}
