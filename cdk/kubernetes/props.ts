import type { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { PropNames } from '../mistake.ts';
import type { IKubeProvider } from '../provider/props.ts';

/** For every Kubernetes resource. */
export interface KubeResourceProps {
  /** Says which cluster, and does the work. */
  readonly provider: IKubeProvider;
  /**
   * For objects that name none; for a release, where it is installed.
   * @default - the kubeconfig context's, else `default`
   */
  readonly namespace?: string;
  /**
   * How long an operation may take, an hour at most.
   * @default - 15 minutes; 55 for a Helm release
   */
  readonly timeout?: Duration;
  /**
   * `RETAIN` makes CloudFormation skip the Delete altogether.
   * @default RemovalPolicy.DESTROY
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * Any values. A change in them updates the resource, which reads secrets anew and puts drift right.
   * @default - none
   */
  readonly triggers?: object;
}

/** Something to wait for, besides readiness. */
export interface WaitCondition {
  /**
   * `Kind/name` or `Kind/namespace/name`.
   * @default - the first object
   */
  readonly object?: string;
  /** As in `kubectl wait`: `condition=Ready` or `jsonpath={.status.phase}=Bound`. */
  readonly for: string;
}

/** A field to return as an attribute. */
export interface AttributeSource {
  /**
   * `Kind/name` or `Kind/namespace/name`.
   * @default - the first object
   */
  readonly object?: string;
  /** In kubectl's dialect: `{.status.loadBalancer.ingress[0].hostname}`. */
  readonly jsonPath: string;
}

/** For resources that own what they make. */
export interface OwnerProps extends KubeResourceProps {
  /**
   * Wait until every object is ready.
   * @default true
   */
  readonly wait?: boolean;
  /**
   * Further conditions to wait for.
   * @default - none
   */
  readonly waitFor?: WaitCondition[];
  /**
   * Values to wait for and return through `attribute(name)`.
   * @default - none
   */
  readonly attributes?: Record<string, AttributeSource>;
  /**
   * Take over something that exists and is not ours. With `'Required'`, fail before any write if it is not there.
   * @default false
   */
  readonly adopt?: boolean | 'Required';
  /**
   * Delete and prune what was adopted as if this resource had made it. See [adopting](ownership.md#adopting-what-exists).
   * @default false
   */
  readonly ownAdopted?: boolean;
  /**
   * `Protect` keeps what holds data or would cascade; `Delete` keeps only what an annotation protects;
   * `Retain` keeps everything.
   * @default 'Protect'
   */
  readonly onDelete?: 'Protect' | 'Delete' | 'Retain';
  /**
   * Where the inventory is kept.
   * @default - the provider's
   */
  readonly stateNamespace?: string;
}

export const RESOURCE_PROPS: PropNames<KubeResourceProps> = {
  provider: true,
  namespace: true,
  timeout: true,
  removalPolicy: true,
  triggers: true,
};

export const OWNER_PROPS: PropNames<OwnerProps> = {
  ...RESOURCE_PROPS,
  wait: true,
  waitFor: true,
  attributes: true,
  adopt: true,
  ownAdopted: true,
  onDelete: true,
  stateNamespace: true,
};
