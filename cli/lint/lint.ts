// Checks templates with nothing but their own text.
import { resolve } from 'node:path';
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { Evaluator } from '../template/evaluate.ts';
import { findNestedTemplate, NESTED_STACK } from '../template/nested.ts';
import { readTemplate, withParameters } from '../template/read.ts';
import { policyOf } from '../template/resource-settings.ts';
import { isCustom } from '../template/resource-types.ts';
import { brokenRules } from '../template/rules.ts';
import { holdsUnknown } from '../template/stand-ins.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import { ifDecided, inEachCase, openBindings } from './cases.ts';
import { checkResources, type EvaluatedResource } from './checks.ts';
import { guessedTypes } from './guesses.ts';
import { describeProblem, type Problem, problemFrom } from './problem.ts';

type Given = ReadonlyMap<string, string>;

export class Linter {
  /** By absolute path. A template that could not be read is undefined. */
  readonly templates = new Map<string, Template | undefined>();
  /** What `try` and `diff` can tell exactly, and so leave out. */
  readonly notes: Problem[] = [];
  readonly #problems = new Map<string, Problem>();

  /** Each once, by file and line. */
  get problems(): Problem[] {
    return [...this.#problems.values()].sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0));
  }

  /** Also checks the nested templates that it finds. */
  async checkFile(file: string, given: Given = new Map()): Promise<Template | undefined> {
    const key = resolve(file);
    if (this.templates.has(key)) return this.templates.get(key);
    this.templates.set(key, undefined);
    const note = (mistake: unknown): undefined => this.#note(mistake, file);
    const template = await readTemplate(file, note)
      .then((written) => this.check(written, given))
      .catch(note);
    this.templates.set(key, template);
    return template;
  }

  /** Gives the template with its loops unrolled, as far as the parameters allow. */
  async check(written: Template, given: Given): Promise<Template> {
    const file = written.source.name;
    const note = (mistake: unknown): undefined => this.#note(mistake, file);
    const [template = written] = ifDecided(() => [withParameters(written, openBindings(written, given, true), note)]);
    const [open, usual] = [openBindings(template, given, false), openBindings(template, given, true)];
    const withDefaults = new Evaluator(template, usual);
    // A mistake that is reported already would trip the evaluator again, in other words.
    const isFlawed = template.provisional || this.problems.some((problem) => problem.file === file);

    const resources: EvaluatedResource[] = [];
    for (const definition of template.resources.values()) {
      const evaluate = (evaluator: Evaluator): JsonObject[] => {
        try {
          return ifDecided(() => propertiesOf(evaluator, definition));
        } catch (error) {
          if (!isFlawed || !(error instanceof Failure)) note(error);
          return [];
        }
      };
      const isChecked = isCustom(definition.type) || definition.type === NESTED_STACK;
      const cases = isChecked ? [...inEachCase(template, open, evaluate), ...evaluate(withDefaults)] : [];
      const urls = definition.type === NESTED_STACK ? cases.map(({ TemplateURL }) => String(TemplateURL)) : [];
      const [child, ...others] = new Set(urls.map((url) => findNestedTemplate(template, definition, url)));
      const nested = child ? await this.checkFile(child) : undefined;
      for (const other of others) if (other) await this.checkFile(other);
      resources.push({ definition, cases, nested: others.length === 0 ? nested : undefined });
    }
    for (const broken of brokenRules(template, open.parameters)) note(broken);
    for (const problem of checkResources(template, resources)) this.#add(problem);
    this.notes.push(...guessedTypes(template, resources));
    return template;
  }

  #note(mistake: unknown, file: string): undefined {
    if (!(mistake instanceof Failure)) throw mistake;
    this.#add(problemFrom(mistake.message, file, 'refusal'));
  }

  #add(problem: Problem): void {
    this.#problems.set(describeProblem(problem), problem);
  }
}

/** Nothing if the resource's condition is false. */
function propertiesOf(evaluator: Evaluator, definition: ResourceDefinition): JsonObject[] {
  if (!evaluator.holds(definition.condition)) return [];
  for (const key of ['DeletionPolicy', 'UpdateReplacePolicy'] as const) {
    if (!holdsUnknown(evaluator.text(definition.body, key))) policyOf(evaluator, definition, key);
  }
  return [evaluator.properties(definition)];
}
