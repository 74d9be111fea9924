// The workers mask Secrets, but cannot know which other values came from a NoEcho parameter.
import { type Json, stringsIn } from '../../lambdas/contract/json.ts';
import { type FieldChange, NOT_KNOWN_YET, SECRET_VALUE } from '../../lambdas/contract/plan.ts';
import { Redactor } from '../../lambdas/runtime/redactor.ts';
import { holdsUnknown } from '../template/stand-ins.ts';

export class NoEchoValues {
  readonly #known = new Redactor();
  #hasUnseen = false;

  add(value: string): void {
    if (holdsUnknown(value)) this.#hasUnseen = true;
    else this.#known.add(value);
  }

  redact(text: string): string {
    return this.#known.redact(text);
  }

  /** `deployed` is the resource's deployed properties. */
  masker(deployed: Json | undefined): (field: FieldChange) => FieldChange {
    // Any value that the cluster holds and the deployed template does not spell out may be the one that we cannot see.
    const written = this.#hasUnseen && holdsUnknown(deployed) ? [...stringsIn(deployed)].join('\n') : undefined;
    const mayBeUnseen = (json: string): boolean =>
      written !== undefined && [...stringsIn(parsed(json))].some((text) => !written.includes(text));
    return (field) => {
      const { before, after } = field;
      // Both sides go, since the other one is the secret's previous value.
      const isSecret = [before, after].some((text) => text !== undefined && this.#known.reveals(text));
      if (isSecret) return { ...field, before: before && SECRET_VALUE, after: after && SECRET_VALUE };
      return before !== undefined && mayBeUnseen(before) ? { ...field, before: SECRET_VALUE } : field;
    };
  }
}

function parsed(json: string): Json {
  try {
    return JSON.parse(json);
  } catch {
    return json === NOT_KNOWN_YET ? null : json;
  }
}
