// What Helm's annotations on an object say about who has it.
import type { FieldSet } from '../kube/apply/field-set.ts';
import { onStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import type { KubeObject } from '../kube/object.ts';
import { type Claimant, type Ownership, ownershipOf } from './claims.ts';
import { GUARDED_ANNOTATION, ledgerRef, MANAGED_BY_LABEL } from './names.ts';

export const RELEASE_NAME = 'meta.helm.sh/release-name';
export const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';
export const HOOK_ANNOTATION = 'helm.sh/hook';
export const RESOURCE_POLICY = 'helm.sh/resource-policy';

/** How Helm signs the fields that it sets. */
export const HELM_FIELD_MANAGER = 'helm';

/** What a release needs on an object for as long as it has a claim on it. */
export const HELM_MARKS: FieldSet = {
  'f:metadata': {
    'f:labels': { [`f:${MANAGED_BY_LABEL}`]: {} },
    'f:annotations': Object.fromEntries(
      [RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY, GUARDED_ANNOTATION].map((key) => [`f:${key}`, {}]),
    ),
  },
};

/** Which release: its name, and its namespace. */
export type Place = { name: string; namespace: string };

/** The release that Helm has marked a live object for. */
export function releaseOf({ metadata: { annotations = {} } }: KubeObject): Place | undefined {
  const name = annotations[RELEASE_NAME];
  return name ? { name, namespace: annotations[RELEASE_NAMESPACE] ?? '' } : undefined;
}

/** Whether a resource of some stack claims the object, or a Helm release has it. */
export function isManaged(live: KubeObject): boolean {
  return Boolean(ownershipOf(live)?.claims.length || releaseOf(live));
}

export function belongsTo(live: KubeObject, { name, namespace }: Place): boolean {
  const place = releaseOf(live);
  return place?.name === name && place.namespace === namespace;
}

export function isKeptByHelm({ metadata: { annotations = {} } }: KubeObject): boolean {
  return String(annotations[RESOURCE_POLICY]).trim().toLowerCase() === 'keep' && !annotations[GUARDED_ANNOTATION];
}

/** On a single object the claim is the release's, so it holds whichever logical id has the release by then. */
export function objectClaimant(claimant: Claimant, { name, namespace }: Place): Claimant {
  return { ...claimant, generation: `release:${namespace}/${name}` };
}

export function isReleasesClaim({ generation }: Claimant): boolean {
  return generation.startsWith('release:');
}

/** The objects of one of our releases carry no claim until they are shared. This is the one that they would carry. */
export async function ownershipThrough(client: KubeClient, place: Place): Promise<Ownership | undefined> {
  const reading = place.namespace ? client.get(ledgerRef(place), { metadataOnly: true }) : undefined;
  const ledger = await reading?.catch(onStatus([403], undefined));
  const { version, origin, claims: [claim] = [] } = (ledger && ownershipOf(ledger)) ?? {};
  if (!version || !origin || !claim) return undefined;
  const { stack, resource, generation } = claim;
  return { version, origin, claims: [objectClaimant({ stack, resource, generation }, place)] };
}
