export { ExactInteger } from './kubernetes/exact-integer.ts';
export {
  type ChartPatch,
  HelmRelease,
  type HelmReleaseProps,
  type PatchTarget,
  type RepoCredentials,
} from './kubernetes/helm-release.ts';
export { KubeGet, type KubeGetProps } from './kubernetes/kube-get.ts';
export { KubeManifest, type KubeManifestProps, type UserMapping } from './kubernetes/kube-manifest.ts';
export { KubePatch, type KubePatchProps } from './kubernetes/kube-patch.ts';
export { KubeServiceAccount, type KubeServiceAccountProps } from './kubernetes/kube-service-account.ts';
export type { Manifest } from './kubernetes/manifest-source.ts';
export type { AttributeSource, KubeResourceProps, OwnerProps, WaitCondition } from './kubernetes/props.ts';
export {
  KubeConfig,
  type KubeConfigAttributes,
  type KubeConfigProps,
} from './provider/kube-config.ts';
export { KubeProvider } from './provider/kube-provider.ts';
export type {
  CodeLocation,
  IHelpers,
  IKubeCluster,
  IKubeConfig,
  IKubeProvider,
  KubeCluster,
  KubeProviderAttributes,
  KubeProviderProps,
  VpcEndpointName,
} from './provider/props.ts';
export { KubectlTakeover, type KubectlTakeoverProps } from './takeover/kubectl-takeover.ts';
export { KubeAssertions } from './testing/kube-assertions.ts';
