export {
  type IKubeConfig,
  KubeConfig,
  type KubeConfigAttributes,
  type KubeConfigProps,
} from './provider/kube-config.ts';
export { KubeProvider } from './provider/kube-provider.ts';
export type {
  CodeLocation,
  IHelpers,
  IKubeProvider,
  KubeCluster,
  KubeProviderAttributes,
  KubeProviderProps,
  VpcEndpointName,
} from './provider/props.ts';
export { HelmRelease, type HelmReleaseProps, type RepoCredentials } from './resources/helm-release.ts';
export { KubeGet, type KubeGetProps } from './resources/kube-get.ts';
export { KubeManifest, type KubeManifestProps, type UserMapping } from './resources/kube-manifest.ts';
export { KubePatch, type KubePatchProps } from './resources/kube-patch.ts';
export type { Manifest } from './resources/manifest-source.ts';
export type { AttributeSource, KubeResourceProps, OwnerProps, WaitCondition } from './resources/props.ts';
