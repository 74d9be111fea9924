// The workers mask Secrets, but cannot know which other values came from a NoEcho parameter.
import { type Json, stringsIn } from '../../lambdas/contract/json.ts';
import { type FieldChange, NOT_KNOWN_YET, SECRET_VALUE } from '../../lambdas/contract/plan.ts';
import { Redactor } from '../../lambdas/runtime/redactor.ts';
import { holdsUnknown } from '../template/stand-ins.ts';

export class NoEchoValues {
  readonly #known = new Redactor();
  /** What the user says that the deployed values are. They may be out of date. */
  readonly #claimed = new Redactor();
  #hasUnseen = false;

  add(value: string): void {
    if (holdsUnknown(value)) this.#hasUnseen = true;
    else this.#known.add(value);
  }

  addDeployed(value: string): void {
    this.add(value);
    if (!holdsUnknown(value)) this.#claimed.add(value);
  }

  redactAll<T>(result: T): T {
    return this.#known.redactAll(result);
  }

  /** `deployed` is the resource's deployed properties. In a diff and in a drift, `before` is what they gave. */
  masker(deployed: Json | undefined, isDrift: boolean): (field: FieldChange) => FieldChange {
    // Any value that the deployed template does not spell out may be the one that we cannot see.
    const texts = [...stringsIn(deployed)];
    const usesUnseen = (this.#hasUnseen && holdsUnknown(deployed)) || texts.some((text) => this.#claimed.reveals(text));
    const written = usesUnseen ? texts.join('\n') : undefined;
    const mayBeUnseen = (json: string | undefined): boolean =>
      written !== undefined &&
      json !== undefined &&
      [...stringsIn(parsed(json))].some((text) => !written.includes(text));
    return (field) => {
      if (!mayBeUnseen(field.before ?? (isDrift ? field.after : undefined))) return field;
      // What someone wrote over a secret is one too.
      return {
        ...field,
        before: field.before && SECRET_VALUE,
        after: field.after && (isDrift ? SECRET_VALUE : field.after),
      };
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
