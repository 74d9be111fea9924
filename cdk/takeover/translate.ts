// What each of the CDK's four kubectl resource types is in ours.
import { resolve } from 'node:path';
import { type CfnResource, Duration, Stage } from 'aws-cdk-lib';
import type { HelmChart } from 'aws-cdk-lib/aws-eks';
import type { Construct } from 'constructs';
import type { Contract } from '../../lambdas/contract/fields.ts';
import { helmRelease } from '../../lambdas/contract/helm-release.ts';
import { kubeGet } from '../../lambdas/contract/kube-get.ts';
import { kubeManifest } from '../../lambdas/contract/kube-manifest.ts';
import { kubePatch } from '../../lambdas/contract/kube-patch.ts';
import { overridesOf, type Properties, propertiesOf } from '../cfn-resource.ts';
import { chartSource } from '../kubernetes/chart-source.ts';
import { allowPull } from '../kubernetes/registries.ts';
import { mistake, warn } from '../mistake.ts';
import { isAwsAuth } from '../provider/nodes.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { awsAuthMappings } from './aws-auth.ts';

interface Translation {
  contract: Contract;
  own: Properties;
  namespace?: string;
  timeout?: Duration;
  /** Adds what else the adopted resource needs. */
  onAdopt?(): void;
}

interface Original {
  resource: CfnResource;
  /** Such as the `HelmChart`. */
  construct: Construct;
  old: Record<string, string | undefined>;
  provider: IKubeProvider;
}

const TRANSLATIONS = {
  'Custom::AWSCDK-EKS-KubernetesResource': manifest,
  'Custom::AWSCDK-EKS-HelmChart': release,
  'Custom::AWSCDK-EKS-KubernetesPatch': patch,
  'Custom::AWSCDK-EKS-KubernetesObjectValue': objectValue,
};
type KubectlType = keyof typeof TRANSLATIONS;

/** The kubectl handler has these names too. An override of one is written for that handler, so it is translated. */
const SHARED_NAMES = ['Chart', 'Values', 'Manifest', 'JsonPath', 'ClusterName', 'RoleArn'];

export function isKubectlResource(resource: CfnResource): boolean {
  return resource.cfnResourceType in TRANSLATIONS;
}

export function translate(resource: CfnResource, construct: Construct, provider: IKubeProvider): Translation {
  const old = propertiesOf(resource) as Original['old'];
  return TRANSLATIONS[resource.cfnResourceType as KubectlType]({ resource, construct, old, provider });
}

/** The overrides that name a property of ours. They are the only way to set one that the CDK's construct lacks. */
export function overridesFor(resource: CfnResource, contract: Contract): Properties {
  const ours = Object.entries(overridesOf(resource)).filter(
    ([name, value]) => value !== undefined && Object.hasOwn(contract.properties, name) && !SHARED_NAMES.includes(name),
  );
  return Object.fromEntries(ours);
}

function owning({ stateNamespace }: IKubeProvider): Properties {
  return { Adopt: true, OwnAdopted: true, StateNamespace: stateNamespace };
}

function manifest({ resource, construct, old, provider }: Original): Translation {
  if (isAwsAuth(resource)) {
    const { Users, onAdopt } = awsAuthMappings(resource, construct, provider);
    return { contract: kubeManifest, own: { Users, ...owning(provider) }, onAdopt };
  }
  if (old.SkipValidation) {
    warn(
      construct,
      'skipValidation',
      'skipValidation has no effect after the takeover. Remove any field that the cluster does not know',
    );
  }
  // The text keeps the CDK's prune labels, so that no object changes. The kubectl handler waited for nothing.
  const own = {
    Manifest: old.Manifest,
    Wait: false,
    ...owning(provider),
    // Without `overwrite` it refused someone else's object, and so must a resource that is added later.
    AdoptLabel: old.Overwrite ? undefined : old.PruneLabel,
  };
  return { contract: kubeManifest, namespace: 'default', own };
}

function release(original: Original): Translation {
  const { old, provider } = original;
  const seconds = Number(/^(\d+)s$/.exec(old.Timeout ?? '')?.[1]);
  return {
    contract: helmRelease,
    namespace: old.Namespace,
    timeout: seconds ? Duration.seconds(seconds) : undefined,
    own: {
      ...chartOf(original),
      Name: old.Release,
      ValueYaml: old.Values,
      // Helm's --atomic waits too. CloudFormation's rollback does the rest.
      Wait: old.Wait || old.Atomic || false,
      // As under the kubectl handler, so that the app also installs in a new cluster: server-side apply refuses more.
      ServerSideApply: false,
      Crds: old.SkipCrds ? 'Skip' : undefined,
      ...owning(provider),
    },
  };
}

function chartOf({ construct, old, provider }: Original): Properties {
  const { Chart = '', Repository, Version } = old;
  if (old.ChartAssetURL) {
    const asset = (construct as HelmChart).chartAsset;
    if (!asset) throw mistake(construct, 'KubectlTakeover can take over a chart asset only from the prop chartAsset');
    // Packed anew: that asset is a zip, and a chart archive is a .tgz.
    return { Chart: chartSource(construct, provider, resolve(Stage.of(asset)?.outdir ?? '', asset.assetPath)) };
  }
  // For OCI the CDK ignores `chart`: the repository ends in the chart's name.
  const isOci = Repository?.startsWith('oci://');
  const url = isOci && Repository ? Repository : Chart;
  allowPull(construct, provider, url);
  return { Chart: url, RepoUrl: isOci ? undefined : Repository, Version };
}

function patch({ old, provider }: Original): Translation {
  return {
    contract: kubePatch,
    namespace: old.ResourceNamespace,
    own: {
      Name: old.ResourceName,
      Patch: old.ApplyPatchJson,
      RestorePatch: old.RestorePatchJson,
      PatchType: old.PatchType,
      StateNamespace: provider.stateNamespace,
    },
  };
}

function objectValue({ old }: Original): Translation {
  const { ObjectType, ObjectName, ObjectNamespace, JsonPath, TimeoutSeconds } = old;
  const Name = ObjectName ? `${ObjectType}/${ObjectName}` : ObjectType;
  return {
    contract: kubeGet,
    namespace: ObjectNamespace,
    own: { Name, JsonPath: `{${JsonPath}}`, Timeout: TimeoutSeconds },
  };
}
