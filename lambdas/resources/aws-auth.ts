// `Users` of Custom::KubeManifest. The ConfigMap itself records whose each mapping is, so one write changes both.
import { canonicalJson } from '../contract/json.ts';
import type { KubeManifestProperties } from '../contract/kube-manifest.ts';
import { hasStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { type KubeObject, labelOf } from '../kube/object.ts';
import { NotYet } from '../runtime/clock.ts';
import { digest } from '../runtime/digest.ts';
import { Failure } from '../runtime/errors.ts';
import type { Step } from '../runtime/resource.ts';
import type { AuthState, Mapping } from './aws-auth-mappings.ts';

type Users = KubeManifestProperties['Users'];

const AWS_AUTH = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'kube-system', name: 'aws-auth' };
const ANNOTATION = 'cfn-kube.io/users';

interface UsersRecord {
  version: 1;
  /** We made the ConfigMap, so it goes once it is empty. */
  created: boolean;
  mapped: AuthState['mapped'];
}

/**
 * Makes this resource's mappings exactly `users`; undefined removes them. With `physicalId`, the old and the new side
 * of a replacement hold their mappings apart.
 */
export async function applyUsers(step: Step, client: KubeClient, users: Users, physicalId = ''): Promise<void> {
  const owner = digest([step.request.StackId, step.request.LogicalResourceId, physicalId]);
  await step.clock.until(async () => {
    try {
      return await writeMappings(client, owner, mappingsOf(users));
    } catch (error) {
      // Every write is conditional on what was read, so a lost race means reading again.
      if (hasStatus(error, 404, 409)) return new NotYet(`${labelOf(AWS_AUTH)} is still being changed by others`);
      throw error;
    }
  });
}

async function writeMappings(client: KubeClient, owner: string, wanted: Map<string, Mapping>): Promise<void> {
  const live = await client.get(AWS_AUTH);
  const record = recordOn(live);
  const before = { data: (live?.data ?? {}) as AuthState['data'], mapped: record.mapped };
  const { withMappings } = await import('./aws-auth-mappings.ts');
  const { data, mapped } = withMappings(before, owner, wanted);
  if (canonicalJson({ data, mapped }) === canonicalJson(before)) return;

  const isMapping = Object.keys(mapped).length > 0;
  if (record.created && !isMapping && Object.keys(data).length === 0) {
    return client.delete(AWS_AUTH, { resourceVersion: live?.metadata.resourceVersion });
  }
  const { [ANNOTATION]: _old, ...annotations } = live?.metadata.annotations ?? {};
  if (isMapping) annotations[ANNOTATION] = JSON.stringify({ ...record, mapped });
  const { apiVersion, kind, ...identity } = AWS_AUTH;
  const object = { ...live, apiVersion, kind, metadata: { ...live?.metadata, ...identity, annotations }, data };
  await (live ? client.replace(object) : client.create(object));
}

function mappingsOf(users: Users): Map<string, Mapping> {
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

function recordOn(live: KubeObject | undefined): UsersRecord {
  const text = live?.metadata.annotations?.[ANNOTATION];
  if (text === undefined) return { version: 1, created: !live, mapped: {} };
  try {
    const record = JSON.parse(text);
    if (record.version === 1 && record.mapped) return record;
  } catch {
    // Reported below.
  }
  throw new Failure(
    `${labelOf(AWS_AUTH)}: the annotation ${ANNOTATION} is damaged or from a later version. Upgrade the provider, or remove the annotation`,
  );
}
