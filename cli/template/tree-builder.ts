import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { plainScalar } from './scalar.ts';
import { Source } from './source.ts';

/** The rules that hold for a template's values in YAML and in JSON alike. */
export class TreeBuilder {
  readonly source: Source;
  readonly warnings: string[] = [];

  constructor(name: string) {
    this.source = new Source(name);
  }

  fail(line: number, problem: string): never {
    throw new Failure(`${this.source.name}:${line}: ${problem}`);
  }

  checkDepth(depth: number, line: number): void {
    if (depth > LIMITS.nesting) this.fail(line, `nested deeper than the limit of ${LIMITS.nesting} levels`);
  }

  /** A value without quotes, under a key or in a list. */
  plain(text: string, line: number, key?: string): Json {
    const problem = 'CloudFormation does not allow null or an empty value. Remove it, or give the manifest as text';
    const value = plainScalar(text) ?? (key === 'Fn::GetAZs' ? '' : this.fail(line, problem));
    if (key !== undefined && String(value) !== text) this.source.noteSpelling(line, key, text);
    return value;
  }

  set(object: JsonObject, key: string, value: Json, line: number): void {
    if (Object.hasOwn(object, key)) {
      this.warnings.push(`${this.source.name}:${line}: ${key} is written twice, and only the last one counts`);
    }
    this.source.set(object, key, value, line);
  }
}
