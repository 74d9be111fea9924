// A deployer's object makes other objects, and deletes them behind its finalizer rather than by owner references. This
// reads which those are. Pure.
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { RESOURCE_POLICY, releaseOf } from '../../helm/marks.ts';
import { mapsAt, textAt, valueAt } from '../../kube/fields.ts';
import { CRD, groupKind, isBuiltIn, type KubeObject, type ObjectRef } from '../../kube/object.ts';
import { cloudControllerOf } from './cloud-controllers.ts';

/** What a controller would delete with an object. */
export interface Deployed {
  listed: ObjectRef[];
  /** What carries this mark goes too. See `marksOn`. */
  mark?: string;
  /** The mark may be in any namespace. */
  isClusterWide?: boolean;
  /** The objects may be in another cluster. */
  isRemote?: boolean;
  /** The controller leaves this one. */
  spares?(object: KubeObject): boolean;
}

interface Deployer {
  matches(object: KubeObject): boolean;
  /** `object` is whole. Undefined if it says that it deletes nothing. */
  deployed(object: KubeObject): Deployed | undefined;
}

const GARBAGE_COLLECTORS = ['foregroundDeletion', 'orphan'];
const UID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const [KUSTOMIZE, HELM] = ['kustomize.toolkit.fluxcd.io', 'helm.toolkit.fluxcd.io'];

const DEPLOYERS: Record<string, Deployer> = {
  kro: {
    matches: (object) => hasFinalizer(object, /kro\.run\/finalizer$/),
    deployed: ({ metadata }) => ({ listed: [], mark: metadata.uid, isClusterWide: true }),
  },
  argoCd: {
    matches: (object) => groupKind(object) === 'Application.argoproj.io',
    deployed(application) {
      if (!hasFinalizer(application, /^resources-finalizer\.argocd\.argoproj\.io/)) return undefined;
      const destination =
        textAt(application, 'spec.destination.server') || textAt(application, 'spec.destination.name');
      return {
        listed: listedIn(application),
        isRemote: !/^(|in-cluster|https:\/\/kubernetes\.default\.svc\b.*)$/.test(destination),
        spares: (object) =>
          groupKind(object) === CRD ||
          says(object, RESOURCE_POLICY, /^keep$/) ||
          /(^|,)\s*Delete=false\s*(,|$)/.test(object.metadata.annotations?.['argocd.argoproj.io/sync-options'] ?? ''),
      };
    },
  },
  fluxKustomization: {
    matches: (object) => groupKind(object) === `Kustomization.${KUSTOMIZE}`,
    deployed(kustomization) {
      const policy = textAt(kustomization, 'spec.deletionPolicy') || 'MirrorPrune';
      const prunes = policy === 'MirrorPrune' ? valueAt(kustomization, 'spec.prune') === true : policy !== 'Orphan';
      const spares = (object: KubeObject): boolean =>
        ['prune', 'reconcile', 'ssa'].some((key) => says(object, `${KUSTOMIZE}/${key}`, /^(disabled|ignore)$/i));
      return prunes ? byFlux(kustomization, KUSTOMIZE, spares) : undefined;
    },
  },
  fluxHelmRelease: {
    matches: (object) => groupKind(object) === `HelmRelease.${HELM}`,
    // Flux also labels what comes from a chart's crds/, which is no part of the release.
    deployed: (release) =>
      byFlux(
        release,
        HELM,
        (object) => says(object, RESOURCE_POLICY, /^keep$/) || (groupKind(object) === CRD && !releaseOf(object)),
      ),
  },
  // A claim is namespaced, so it cannot own its composite. The composite does own what it makes.
  crossplaneComposition: {
    matches: (object) => hasFinalizer(object, /^(finalizer|composite)\.apiextensions\.crossplane\.io$/),
    deployed: (claim) => ({ listed: refsIn([valueAt(claim, 'spec.resourceRef')], claim) }),
  },
  crossplaneObject: {
    matches: (object) => /^Object\.kubernetes\.(m\.)?crossplane\.io$/.test(groupKind(object)),
    deployed(object) {
      if (cloudControllerOf(object)?.leavesData(object)) return undefined;
      const manifest = valueAt(object, 'spec.forProvider.manifest');
      const [apiVersion, kind, namespace, name] = ['apiVersion', 'kind', 'metadata.namespace', 'metadata.name'].map(
        (path) => textAt(manifest, path),
      );
      const entry = { apiVersion, kind, namespace, name: name || object.metadata.name };
      return { listed: refsIn([entry as JsonObject], object), isRemote: true };
    },
  },
};

/** Those by which some controller gets to act before the object goes. */
export function controllersFinalizers({ metadata }: KubeObject): string[] {
  return (metadata.finalizers ?? []).filter((name) => !GARBAGE_COLLECTORS.includes(name));
}

/** Whether all that the object stands for is other objects, so that its own name, such as Database, proves nothing. */
export function isJudgedByItsObjects(object: KubeObject): boolean {
  return Object.values(DEPLOYERS).some(({ matches }) => matches(object));
}

/** From the metadata: whether `deployedBy` is worth asking. */
export function mayDeploy(object: KubeObject): boolean {
  if (isBuiltIn(object) || controllersFinalizers(object).length === 0) return false;
  return isJudgedByItsObjects(object) || !cloudControllerOf(object, object.metadata.finalizers);
}

/** `object` is whole. A controller that we do not know is taken to follow the others: a list in its status, or its UID. */
export function deployedBy(object: KubeObject): Deployed | undefined {
  const deployer = Object.values(DEPLOYERS).find(({ matches }) => matches(object));
  return deployer ? deployer.deployed(object) : { listed: listedIn(object), mark: object.metadata.uid };
}

/** The labels by which deployers find this object again: any that is a UID, as kro's is, and Flux's pairs. */
export function marksOn({ metadata: { labels = {} } }: KubeObject): string[] {
  const ofFlux = [KUSTOMIZE, HELM]
    .filter((group) => labels[`${group}/name`])
    .map((group) => fluxMark(group, labels[`${group}/namespace`], labels[`${group}/name`]));
  return [...Object.values(labels).filter((value) => UID.test(value)), ...ofFlux];
}

function byFlux(object: KubeObject, group: string, spares: Deployed['spares']): Deployed | undefined {
  if (valueAt(object, 'spec.suspend') === true) return undefined;
  const listed = listedIn(object);
  // A HelmRelease's list is recent, and leaves out what a failed upgrade made.
  const isWhole = group === KUSTOMIZE && listed.length > 0;
  const mark = isWhole ? undefined : fluxMark(group, object.metadata.namespace, object.metadata.name);
  return { listed, mark, isClusterWide: true, isRemote: valueAt(object, 'spec.kubeConfig') !== undefined, spares };
}

function fluxMark(group: string, namespace: string | undefined, name: string | undefined): string {
  return `${group} ${namespace}/${name}`;
}

function listedIn(object: KubeObject): ObjectRef[] {
  const lists = ['resources', 'appliedResources', 'managedResources'].flatMap((list) =>
    mapsAt(object, `status.${list}`),
  );
  const inventory = mapsAt(object, 'status.inventory.entries').map((entry) => {
    const [, namespace = '', name = '', group = '', kind = ''] =
      /^([^_]*)_(.+)_([^_]*)_([^_]+)$/.exec(textAt(entry, 'id')) ?? [];
    // The colons of a role's name are written as two underscores.
    return { namespace, name: name.replaceAll('__', ':'), group, kind, version: textAt(entry, 'v') };
  });
  return refsIn([...lists, ...inventory], object);
}

/** A status may hold anything, so what could not be an object's address is left out. */
function refsIn(entries: (Json | undefined)[], deployer: KubeObject): ObjectRef[] {
  return entries.filter(isJsonObject).flatMap((entry) => {
    const [kind, name] = [textAt(entry, 'kind'), textAt(entry, 'name')];
    const parts = [textAt(entry, 'group'), textAt(entry, 'version') || 'v1'];
    const apiVersion = textAt(entry, 'apiVersion') || parts.filter(Boolean).join('/');
    const namespace = textAt(entry, 'namespace') || deployer.metadata.namespace;
    const isAddress = /^([a-z0-9][-a-z0-9.]*\/)?v\w+ \w+ [-a-z0-9]* \w[^/%]*$/.test(
      `${apiVersion} ${kind} ${namespace ?? ''} ${name}`,
    );
    return isAddress ? [{ apiVersion, kind, namespace, name }] : [];
  });
}

function hasFinalizer(object: KubeObject, name: RegExp): boolean {
  return controllersFinalizers(object).some((finalizer) => name.test(finalizer));
}

/** In an annotation or a label. */
function says({ metadata: { annotations, labels } }: KubeObject, key: string, value: RegExp): boolean {
  return value.test(annotations?.[key] ?? '') || value.test(labels?.[key] ?? '');
}
