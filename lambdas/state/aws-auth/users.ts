// `Users` of Custom::KubeManifest. The ConfigMap itself records whose each mapping is, so one write changes both.
import { canonicalJson, type JsonObject } from '../../contract/json.ts';
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { labelOf } from '../../kube/object.ts';
import { NotYet } from '../../runtime/clock.ts';
import { digest } from '../../runtime/digest.ts';
import type { Step } from '../../runtime/resource.ts';
import { AWS_AUTH, USERS_ANNOTATION } from '../names.ts';
import { type RecordFormat, RecordStore } from '../record-store.ts';
import type { AuthState, Mapping } from './mappings.ts';

type Users = KubeManifestProperties['Users'];

interface UsersRecord extends AuthState {
  /** We made the ConfigMap, so it goes once it is empty. */
  created: boolean;
}

const FORMAT: RecordFormat<UsersRecord> = {
  version: 1,
  remedy: `Remove its annotation ${USERS_ANNOTATION}`,

  decode({ metadata, data = {} }) {
    const text = metadata.annotations?.[USERS_ANNOTATION];
    const { version, created, mapped } =
      text === undefined ? { version: 1, created: false, mapped: {} } : JSON.parse(text);
    if (version === 1 && !mapped) throw new Error('No mappings');
    return { version, record: { created, mapped, data: data as AuthState['data'] } };
  },

  encode({ created, mapped, data }, stored) {
    const { [USERS_ANNOTATION]: _old, ...annotations } = stored?.metadata.annotations ?? {};
    if (Object.keys(mapped).length > 0) annotations[USERS_ANNOTATION] = JSON.stringify({ version: 1, created, mapped });
    return { ...stored, metadata: { ...stored?.metadata, annotations }, data };
  },
};

/**
 * Makes this resource's mappings exactly `users`; undefined removes them. With `physicalId`, the old and the new side
 * of a replacement hold their mappings apart. `revokes` is as in `withMappings`.
 */
export async function applyUsers(
  step: Step,
  client: KubeClient,
  users: Users,
  physicalId = '',
  revokes = false,
): Promise<void> {
  const owner = ownerOf(step, physicalId);
  const store = new RecordStore(client, AWS_AUTH, FORMAT);
  const { withMappings } = await import('./mappings.ts');
  await step.clock.until(async () => {
    const before = (await store.read()) ?? { created: true, mapped: {}, data: {} };
    const after = { ...before, ...withMappings(before, owner, mappingsOf(users), revokes) };
    if (canonicalJson(after) === canonicalJson(before)) return true;
    const isEmpty = after.created && Object.keys({ ...after.mapped, ...after.data }).length === 0;
    const isWritten = await (isEmpty ? store.erase() : store.write(after));
    return isWritten || new NotYet(`${labelOf(AWS_AUTH)} is still being changed by others`);
  });
}

export interface UsersChange {
  users: Users;
  physicalId: string;
  revokes?: boolean;
}

/** What `applyUsers` would make of the entry of each ARN that it touches. It writes nothing. */
export async function foreseeUsers(
  step: Step,
  client: KubeClient,
  { users, physicalId, revokes }: UsersChange,
): Promise<{ arn: string; live?: JsonObject; next?: JsonObject }[]> {
  const { arnsOf, entryFor, withMappings } = await import('./mappings.ts');
  const [owner, wanted] = [ownerOf(step, physicalId), mappingsOf(users)];
  const before = (await new RecordStore(client, AWS_AUTH, FORMAT).read()) ?? { mapped: {}, data: {} };
  const after = withMappings(before, owner, wanted, revokes);
  return arnsOf(before, owner, wanted).map((arn) => ({ arn, live: entryFor(before, arn), next: entryFor(after, arn) }));
}

function ownerOf({ request }: Step, physicalId: string): string {
  return digest([request.StackId, request.LogicalResourceId, physicalId]);
}

export function mappingsOf(users: Users): Map<string, Mapping> {
  const mappings = new Map<string, Mapping>();
  for (const { Arns, Groups = [], Username } of [users ?? []].flat()) {
    // The Quick Start passes NotFound where it could not tell its caller's ARN.
    for (const arn of Arns.filter((text) => text !== 'NotFound')) {
      const earlier = mappings.get(arn);
      mappings.set(arn, {
        username: Username || earlier?.username || arn,
        groups: [...(earlier?.groups ?? []), ...Groups],
      });
    }
  }
  return mappings;
}
