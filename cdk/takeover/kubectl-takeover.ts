import { type CfnResource, type IAspect, Stage } from 'aws-cdk-lib';
import type { Construct, IConstruct } from 'constructs';
import { propertiesOf, replaceInTemplate } from '../cfn-resource.ts';
import { resourcesAround, resourcesIn, waitsFor } from '../dependencies.ts';
import { describeResource } from '../kubernetes/custom-resource.ts';
import { mistake, warnOfUnknownProps } from '../mistake.ts';
import { asExported, isSameCluster, type NamedCluster } from '../provider/cluster-identity.ts';
import { dependOnProvider } from '../provider/order.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { nameLeftovers, recordOutcome } from './leftovers.ts';
import { isKubectlResource, overridesFor, translate } from './translate.ts';

/** A resource cannot change its ServiceToken, so ours needs a logical id of its own. This never changes. */
const ID_SUFFIX = 'Kube';

export interface KubectlTakeoverProps {
  /** The provider that takes over. */
  readonly provider: IKubeProvider;
  /**
   * Deploy every stack with `retain`, which keeps the kubectl handler from deleting anything. Then set `adopt`, for good.
   * Only a stack that was never deployed may start with `adopt`.
   */
  readonly step: 'retain' | 'adopt';
  /**
   * In an app with several clusters, the `clusterName` of the one to take over.
   * @default - the provider's
   */
  readonly clusterName?: string;
}

/** With the cluster that each named before its properties were replaced. */
const taken = new WeakMap<CfnResource, NamedCluster>();

/** An aspect that moves the kubectl resources of `aws-eks` and `aws-eks-v2` to a provider, wherever they were made. */
export class KubectlTakeover implements IAspect {
  readonly #props: KubectlTakeoverProps;
  readonly #seen = new WeakSet<IConstruct>();
  #isWatching = false;

  constructor(props: KubectlTakeoverProps) {
    if (!props?.provider?.serviceToken) throw new Error('KubectlTakeover: Set provider to a KubeProvider');
    if (props.step !== 'retain' && props.step !== 'adopt') {
      throw new Error("KubectlTakeover: Set step to 'retain' and deploy. Then set it to 'adopt'");
    }
    warnOfUnknownProps(props.provider, props, { provider: true, step: true, clusterName: true });
    this.#props = props;
  }

  /** The CDK calls this. */
  visit(node: IConstruct): void {
    if (this.#seen.has(node)) return;
    // All below at once, so that the provider has its new grants before other aspects look at it.
    for (const each of node.node.findAll()) this.#seen.add(each);
    const stage = Stage.isStage(node) ? node : Stage.of(node);
    const ownStage = Stage.of(this.#props.provider);
    if (ownStage && ownStage !== stage && ownStage.node.scopes.includes(node)) {
      throw mistake(ownStage, 'An aspect does not reach into a stage. Add KubectlTakeover to Aspects.of(stage)');
    }
    const all = resourcesIn(node).filter((resource) => isKubectlResource(resource) && Stage.of(resource) === stage);
    for (const resource of all) {
      const isOurs = this.#isInCluster(resource);
      recordOutcome(resource, isOurs ? 'settled' : isOurs === false ? 'elsewhere' : 'undecided');
      if (isOurs) this.#takeOver(resource);
    }
    if (!this.#isWatching) nameLeftovers(node);
    this.#isWatching = true;
  }

  #takeOver(resource: CfnResource): void {
    if (taken.has(resource)) throw mistake(resource, 'Two KubectlTakeover aspects cover this resource. Keep one');
    taken.set(resource, clusterFor(resource));
    const { provider, step } = this.#props;
    // Both steps translate, so that the first already grants, warns and fails as the second will.
    const construct = resource.node.scope?.node.scope as Construct;
    const { contract, own, onAdopt, ...common } = translate(resource, construct, provider);
    const { resourceType, serviceToken, serviceTimeout, properties } = describeResource(
      construct,
      contract,
      { provider, ...common },
      own,
      overridesFor(resource, contract),
    );
    resource.node.addValidation({ validate: () => cycleThrough(resource, provider) });
    if (step === 'retain') {
      // Overrides, which no aspect that sets removal policies can undo.
      resource.addOverride('DeletionPolicy', 'Retain');
      resource.addOverride('UpdateReplacePolicy', 'Retain');
      return;
    }
    replaceInTemplate(resource, resource.stack.resolve(resource.logicalId) + ID_SUFFIX, resourceType, {
      ServiceToken: serviceToken,
      ServiceTimeout: String(serviceTimeout.toSeconds()),
      ...properties,
    });
    dependOnProvider(resource, provider);
    onAdopt?.();
  }

  /** Undefined when `clusterName` names another token, and only the deployment will tell. */
  #isInCluster(resource: CfnResource): boolean | undefined {
    const { provider, clusterName } = this.#props;
    const name = clusterName ?? provider.clusterName;
    const isSame = name ? isSameCluster(clusterFor(resource), asExported({ scope: provider, name })) : undefined;
    if (isSame !== undefined || clusterName) return isSame;
    const others = resourcesAround(resource).filter(isKubectlResource);
    if (others.every((other) => isSameCluster(clusterFor(other), clusterFor(resource)))) return true;
    throw mistake(
      resource,
      "KubectlTakeover cannot tell whether this is in the provider's cluster. Give it clusterName: cluster.clusterName. " +
        'Where stacks import that name in different ways, add one to each stack',
    );
  }
}

function clusterFor(resource: CfnResource): NamedCluster {
  return taken.get(resource) ?? asExported({ scope: resource, name: String(propertiesOf(resource).ClusterName) });
}

function cycleThrough(resource: CfnResource, provider: IKubeProvider): string[] {
  if (!waitsFor(provider, resource)) return [];
  return [
    `The provider ${provider.node.path} is deployed after this resource, so it cannot take it over. ` +
      "Make the provider in the cluster's stack, and do not let it depend on the whole cluster",
  ];
}
