// A call through the plan alias. Its caller chooses the whole request, so a secret is kept out of it, not masked in it:
// what gets masked would tell a caller whether a guess was right.
import { isJsonObject, type Json, mapStrings, parseJson, stringsIn } from '../contract/json.ts';
import { type FieldChange, NOT_KNOWN_YET, type Plan, SECRET_VALUE, UNKNOWN_VALUE } from '../contract/plan.ts';
import type { ResourceRequest } from '../contract/request.ts';
import { ANY_REFERENCE, hasSecretReference, replaceReferences } from '../contract/secret-reference.ts';
import { Failure } from './errors.ts';
import type { StepInput } from './protocol.ts';

/** Nothing of the resource can be compared. The message names what it would take. */
export class NotComparable extends Failure {}

export class ReadOnly {
  /** The request to plan. In a diff, each reference is a value that is not known. */
  readonly request: ResourceRequest;
  readonly #written: ResourceRequest;
  readonly #isDrift: boolean;
  readonly #notCompared = new Set<string>();

  constructor({ request, plan }: StepInput) {
    const { ResourceProperties, OldResourceProperties: old } = request;
    this.#written = request;
    this.#isDrift = plan === 'drift';
    // Drift finds what was deployed by the properties as they were written.
    this.request =
      plan === 'diff'
        ? {
            ...request,
            ResourceProperties: withUnknownReferences(ResourceProperties),
            OldResourceProperties: old && withUnknownReferences(old),
          }
        : request;
  }

  /** Notes what the plan cannot speak for. */
  skip(what: string): void {
    this.#notCompared.add(what);
  }

  /** If so, a failure here says nothing of the deployment. */
  get hasSkipped(): boolean {
    return this.#notCompared.size > 0;
  }

  async plan(make: () => Promise<Plan>): Promise<Plan> {
    const { ResourceProperties, OldResourceProperties } = this.#written;
    let plan: Plan;
    try {
      if (hasSecretReference(String(ResourceProperties.Url))) throw new NotComparable('its Url, which holds a secret');
      plan = await make();
    } catch (error) {
      if (!(error instanceof NotComparable)) throw error;
      return { changes: [], attributes: {}, notCompared: [error.message] };
    }
    const texts = [...stringsIn([ResourceProperties, OldResourceProperties])];
    if (texts.some(hasSecretReference)) plan = this.#withoutReferenced(plan, texts.join('\n'));
    return { ...plan, notCompared: this.hasSkipped ? [...this.#notCompared].sort() : undefined };
  }

  /** The cluster holds what the references gave, and we cannot tell where. So only what is written is shown of it. */
  #withoutReferenced(plan: Plan, written: string): Plan {
    this.skip('what its secret references give');
    const shown = (json: string | undefined): string | undefined =>
      json && [...stringsIn(parsed(json))].some((text) => !written.includes(text)) ? SECRET_VALUE : json;
    const mask = ({ masked, ...field }: FieldChange): FieldChange => {
      // A list that is applied whole has taken its unknown items from the cluster.
      const isFromCluster = this.#isDrift || (field.before !== undefined && Array.isArray(parsed(field.after)));
      const [before, after] = [masked?.before ?? field.before, masked?.after ?? field.after];
      return { ...field, before: shown(before), after: isFromCluster ? shown(after) : after };
    };
    const isReferenced = ({ before, after }: FieldChange): boolean =>
      after === NOT_KNOWN_YET && before !== undefined && !written.includes(UNKNOWN_VALUE);
    const changes = plan.changes.flatMap((change) => {
      for (const { path } of change.fields.filter(isReferenced)) this.skip(`${change.object} ${path}`);
      const fields = change.fields.filter((field) => !isReferenced(field)).map(mask);
      const isVoid = change.action === 'change' && !change.adopted && fields.length < change.fields.length;
      return isVoid && fields.length === 0 ? [] : [{ ...change, fields }];
    });
    const { Attributes } = this.#written.ResourceProperties;
    const read = isJsonObject(Attributes) ? Object.keys(Attributes) : [];
    const attributes = Object.entries(plan.attributes).filter(([name]) => !read.includes(name));
    return { ...plan, changes, attributes: Object.fromEntries(attributes) };
  }
}

export function withUnknownReferences<T extends Json>(value: T): T {
  return mapStrings(value, (text) => {
    if (!hasSecretReference(text)) return text;
    // In base64, the mark would not be recognised.
    return ANY_REFERENCE.test(text) ? replaceReferences(text, () => UNKNOWN_VALUE) : UNKNOWN_VALUE;
  }) as T;
}

/** Null for a mark such as `(secret)`. */
function parsed(json = ''): Json {
  return json === '' || json.startsWith('(') ? null : parseJson(json);
}
