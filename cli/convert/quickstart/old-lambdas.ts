// The Quick Start's first Lambdas served three of the types that we serve, so only the ServiceToken has to change.
import { isMap, type YAMLMap } from 'yaml';
import type { Migration } from './migration.ts';
import { type Counterpart, rewriteGet, warnOfGeneratedName, warnOfGeneratedRelease } from './types.ts';

const COUNTERPARTS = new Map(
  Object.entries<Omit<Counterpart, 'type'>>({
    'Custom::KubeManifest': { owns: true, rewrite: warnOfGeneratedName },
    'Custom::KubeGet': { owns: false, rewrite: rewriteGet },
    'Custom::Helm': { owns: true, rewrite: checkRelease },
  }),
);

/** The old Lambdas knew none of these. */
const OUR_TYPES = ['Custom::HelmRelease', 'Custom::KubePatch'];
const OUR_PROPERTIES = [
  'Adopt',
  'OnDelete',
  'StateNamespace',
  'Wait',
  'WaitFor',
  'Attributes',
  'IgnoreFields',
  'Recreate',
];
const OUR_TOKEN = /ServiceToken|cfn-?kube/i;

/** A template does not say which function a token is. It is ours if its name, or any resource that has it, shows so. */
export function onOldLambda(body: YAMLMap, all: YAMLMap[]): Counterpart | undefined {
  const type = String(body.get('Type'));
  const counterpart = COUNTERPARTS.get(type);
  if (!counterpart) return undefined;
  const token = tokenOf(body);
  const isOurs = OUR_TOKEN.test(token) || all.some((other) => tokenOf(other) === token && needsOurProvider(other));
  return isOurs ? undefined : { ...counterpart, type };
}

function needsOurProvider(body: YAMLMap): boolean {
  return (
    OUR_TYPES.includes(String(body.get('Type'))) || OUR_PROPERTIES.some((name) => body.hasIn(['Properties', name]))
  );
}

function tokenOf(body: YAMLMap): string {
  const properties = body.get('Properties');
  return String(isMap(properties) ? properties.get('ServiceToken', true) : '');
}

function checkRelease(migration: Migration): void {
  warnOfGeneratedRelease(migration);
  migration.warn('the old Lambda ran Helm 2. Convert the release with "helm 2to3" first, or it cannot be taken over');
}
