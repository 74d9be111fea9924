// The API versions that Kubernetes no longer serves, from its deprecation guide.
import type { ObjectRef } from '../../lambdas/kube/object.ts';

interface Removal {
  /** All of the version's kinds, unless they are listed. */
  kinds?: string[];
  release: string;
  /** By default the group's v1. */
  instead?: string;
}

const POD_SECURITY = 'Pod Security Admission, which labels on a Namespace turn on';

/** Of a version's entries, the first that fits counts. */
const REMOVALS: Record<string, Removal[]> = {
  'extensions/v1beta1': [
    { kinds: ['Ingress'], release: '1.22', instead: 'networking.k8s.io/v1' },
    { kinds: ['NetworkPolicy'], release: '1.16', instead: 'networking.k8s.io/v1' },
    { kinds: ['PodSecurityPolicy'], release: '1.16', instead: POD_SECURITY },
    { release: '1.16', instead: 'apps/v1' },
  ],
  'apps/v1beta1': [{ release: '1.16' }],
  'apps/v1beta2': [{ release: '1.16' }],
  'admissionregistration.k8s.io/v1beta1': [
    { kinds: ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'], release: '1.22' },
  ],
  'apiextensions.k8s.io/v1beta1': [{ release: '1.22' }],
  'apiregistration.k8s.io/v1beta1': [{ release: '1.22' }],
  'certificates.k8s.io/v1beta1': [{ kinds: ['CertificateSigningRequest'], release: '1.22' }],
  'coordination.k8s.io/v1beta1': [{ kinds: ['Lease'], release: '1.22' }],
  'networking.k8s.io/v1beta1': [{ kinds: ['Ingress', 'IngressClass'], release: '1.22' }],
  'rbac.authorization.k8s.io/v1beta1': [{ release: '1.22' }],
  'scheduling.k8s.io/v1beta1': [{ kinds: ['PriorityClass'], release: '1.22' }],
  'storage.k8s.io/v1beta1': [
    { kinds: ['CSIDriver', 'CSINode', 'StorageClass', 'VolumeAttachment'], release: '1.22' },
    { kinds: ['CSIStorageCapacity'], release: '1.27' },
  ],
  'batch/v1beta1': [{ release: '1.25' }],
  'discovery.k8s.io/v1beta1': [{ release: '1.25' }],
  'events.k8s.io/v1beta1': [{ release: '1.25' }],
  'node.k8s.io/v1beta1': [{ release: '1.25' }],
  'policy/v1beta1': [{ kinds: ['PodSecurityPolicy'], release: '1.25', instead: POD_SECURITY }, { release: '1.25' }],
  'autoscaling/v2beta1': [{ release: '1.25', instead: 'autoscaling/v2' }],
  'autoscaling/v2beta2': [{ release: '1.26', instead: 'autoscaling/v2' }],
  'flowcontrol.apiserver.k8s.io/v1beta1': [{ release: '1.26' }],
  'flowcontrol.apiserver.k8s.io/v1beta2': [{ release: '1.29' }],
  'flowcontrol.apiserver.k8s.io/v1beta3': [{ release: '1.32' }],
};

/** One warning for each kind, which names its replacement. */
export function removedApisIn(objects: Pick<ObjectRef, 'apiVersion' | 'kind'>[]): string[] {
  const warnings = objects.flatMap(({ apiVersion, kind }) => {
    const removals = Object.hasOwn(REMOVALS, apiVersion) ? REMOVALS[apiVersion] : undefined;
    const removal = removals?.find(({ kinds }) => kinds?.includes(kind) ?? true);
    if (!removal) return [];
    const { release, instead = apiVersion.replace(/\/.*/, '/v1') } = removal;
    return [`Kubernetes ${release} removed the ${kind} of ${apiVersion}. Use ${instead}`];
  });
  return [...new Set(warnings)];
}
