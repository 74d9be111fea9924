// A secret that the stack itself would make is skipped like any AWS resource, so a reference to it gets a placeholder.
import { isJsonObject, type JsonObject, stringsIn } from '../../lambdas/contract/json.ts';
import { parseReference, referencesIn } from '../../lambdas/contract/secret-reference.ts';
import { placeholderFor } from '../runner/providers/placeholders.ts';
import { skippedValue } from '../runner/providers/skipped.ts';
import { jsonReply } from '../sandbox/http.ts';
import type { AwsHandler } from '../sandbox/types.ts';
import { holdsStandIn, placeholder } from '../template/stand-ins.ts';
import type { ResourceDefinition } from '../template/template.ts';

const SECRET = 'AWS::SecretsManager::Secret';
const MADE_UP = placeholder('secret');

export class OwnSecrets {
  /** With `--secret`. */
  readonly #given: Record<string, string>;
  /** The properties of each, by its ARN and by its name. */
  readonly #made = new Map<string, JsonObject>();
  /** Secrets Manager is not told which key a reference wants. */
  readonly #keys = new Map<string, Set<string>>();

  constructor(given: Record<string, string> = {}) {
    this.#given = given;
  }

  /** Takes each resource before it is deployed. */
  notice(definition: ResourceDefinition, properties: JsonObject): void {
    if (definition.type === SECRET) {
      for (const id of [skippedValue({ definition, properties }), properties.Name])
        if (typeof id === 'string') this.#made.set(id, properties);
    }
    for (const reference of [...stringsIn(properties)].flatMap(referencesIn).map(parseReference)) {
      if ('problem' in reference || !reference.jsonKey) continue;
      const { id } = reference.source;
      this.#keys.set(id, (this.#keys.get(id) ?? new Set()).add(reference.jsonKey));
    }
  }

  readonly serve: AwsHandler = ({ operation, body }) => {
    if (operation !== 'GetSecretValue') return undefined;
    const id = String(JSON.parse(body.toString()).SecretId);
    // A stand-in may also be an import, or the secret that RDS makes for a database.
    const made = this.#made.get(id) ?? (holdsStandIn(id) ? {} : undefined);
    if (!made || Object.hasOwn(this.#given, id)) return undefined;
    const { Name, SecretString } = made;
    const given = typeof Name === 'string' && Object.hasOwn(this.#given, Name) ? this.#given[Name] : undefined;
    return jsonReply(200, { SecretString: given ?? SecretString ?? this.#generated(id, made) });
  };

  #generated(id: string, { GenerateSecretString: recipe }: JsonObject): string {
    const { SecretStringTemplate = '{}', GenerateStringKey } = isJsonObject(recipe) ? recipe : {};
    const keys = [...(this.#keys.get(id) ?? []), ...(GenerateStringKey ? [String(GenerateStringKey)] : [])];
    if (keys.length === 0) return MADE_UP;
    const fields = keys.map((key) => [
      key,
      placeholderFor(`Secret-${key.replace(/^./, (first) => first.toUpperCase())}`),
    ]);
    return JSON.stringify({ ...Object.fromEntries(fields), ...JSON.parse(String(SecretStringTemplate)) });
  }
}
