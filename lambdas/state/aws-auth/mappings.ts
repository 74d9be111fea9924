// The contents of aws-auth once one resource's mappings are what it asks for.
import { type Document, isSeq, parseDocument, YAMLSeq } from 'yaml';
import { canonicalJson, isJsonObject, type JsonObject } from '../../contract/json.ts';
import { Failure } from '../../runtime/errors.ts';

export type Mapping = { username: string; groups: string[] };

/** What we know of one ARN. */
export type Mapped = {
  /** Entries that are not ours, put back when the last claim goes. */
  earlier: JsonObject[];
  /** Oldest first. */
  claims: (Mapping & { owner: string })[];
};

export interface AuthState {
  data: Record<string, string>;
  mapped: Record<string, Mapped>;
}

/**
 * Only ARNs that `owner` maps or used to map are touched; other entries keep their order and comments. With `revokes`, a
 * mapping that goes takes along the entry that it adopted.
 */
export function withMappings(
  state: AuthState,
  owner: string,
  wanted: Map<string, Mapping>,
  revokes = false,
): AuthState {
  const [data, mapped] = [{ ...state.data }, { ...state.mapped }];
  for (const arn of arnsOf(state, owner, wanted)) {
    const { field, arnKey } = placeOf(arn);
    const { document, list } = readList(data[field], field);
    const entries: unknown[] = document.toJS();
    const isForArn = (entry: unknown): entry is JsonObject => isJsonObject(entry) && entry[arnKey] === arn;
    const present = entries.filter(isForArn);

    const before = mapped[arn] ?? { earlier: [], claims: [] };
    const mapping = wanted.get(arn);
    const revoked = revokes && !mapping ? before.claims.find((claim) => claim.owner === owner) : undefined;
    const adopted = before.earlier.filter(({ username }) => !revoked || username !== revoked.username);
    const earlier = distinct([...adopted, ...withoutOurs(present, entryOf(arn, before.claims))]);
    const claims = [
      ...before.claims.filter((claim) => claim.owner !== owner),
      ...(mapping ? [{ owner, ...mapping }] : []),
    ];
    const ours = entryOf(arn, claims);
    if (ours) mapped[arn] = { earlier, claims };
    else delete mapped[arn];

    const next = ours ? [ours] : earlier;
    if (canonicalJson(next) === canonicalJson(present)) continue;
    const at = present.length > 0 ? entries.findIndex(isForArn) : entries.length;
    list.items = list.items.filter((_, index) => !isForArn(entries[index]));
    list.items.splice(at, 0, ...next.map((entry) => document.createNode(entry)));
    if (list.items.length > 0) data[field] = document.toString({ lineWidth: 0 });
    else delete data[field];
  }
  return { data, mapped };
}

/** Those that `owner` maps, or is to map. */
export function arnsOf({ mapped }: AuthState, owner: string, wanted: Map<string, Mapping>): string[] {
  const held = Object.keys(mapped).filter((arn) => mapped[arn]?.claims.some((claim) => claim.owner === owner));
  return [...new Set([...held, ...wanted.keys()])];
}

/** Of several entries for an ARN, the last counts. */
export function entryFor({ data }: AuthState, arn: string): JsonObject | undefined {
  const { field, arnKey } = placeOf(arn);
  const entries: unknown[] = readList(data[field], field).document.toJS();
  return entries.filter(isJsonObject).findLast((entry) => entry[arnKey] === arn);
}

function placeOf(arn: string): { field: string; arnKey: string } {
  const isRole = arn.split(':')[5]?.startsWith('role/');
  return isRole ? { field: 'mapRoles', arnKey: 'rolearn' } : { field: 'mapUsers', arnKey: 'userarn' };
}

/** The authenticator reads one entry for an ARN, so it holds the groups of every claim. */
function entryOf(arn: string, claims: Mapped['claims']): JsonObject | undefined {
  const username = claims.at(-1)?.username;
  if (username === undefined) return undefined;
  return { [placeOf(arn).arnKey]: arn, username, groups: [...new Set(claims.flatMap(({ groups }) => groups))] };
}

/** An entry of ours whose groups were edited by hand is still ours: it must not keep its access after a Delete. */
function withoutOurs(present: JsonObject[], ours: JsonObject | undefined): JsonObject[] {
  if (!ours) return present;
  const written =
    present.find((entry) => canonicalJson(entry) === canonicalJson(ours)) ??
    present.find(({ username }) => username === ours.username);
  return present.filter((entry) => entry !== written);
}

function distinct(entries: JsonObject[]): JsonObject[] {
  return [...new Map(entries.map((entry) => [canonicalJson(entry), entry])).values()];
}

function readList(text: string | undefined, field: string): { document: Document; list: YAMLSeq } {
  const document: Document = parseDocument(text ?? '', { version: '1.1' });
  if (document.errors.length === 0 && document.toJS() === null) document.contents = new YAMLSeq();
  const list = document.contents;
  if (document.errors.length > 0 || !isSeq(list)) {
    const line = document.errors[0]?.linePos?.[0].line;
    throw new Failure(
      `ConfigMap/kube-system/aws-auth: ${field} is not a YAML list${line ? ` (line ${line})` : ''}, so it was left alone. Repair it with kubectl edit`,
    );
  }
  if (list.items.length === 0) list.flow = false;
  return { document, list };
}
