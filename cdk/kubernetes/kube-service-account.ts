import { AspectPriority, CfnJson, Fn, MissingRemovalPolicies, Token } from 'aws-cdk-lib';
import { CfnAddon, CfnPodIdentityAssociation } from 'aws-cdk-lib/aws-eks';
import * as iam from 'aws-cdk-lib/aws-iam';
import { Construct, type IConstruct } from 'constructs';
import { namespaceName } from '../../lambdas/contract/fields.ts';
import { resourcesAround } from '../dependencies.ts';
import { mistake, type PropNames, warnOfUnknownProps } from '../mistake.ts';
import { clusterOf, knownOf } from '../provider/cluster.ts';
import { isSameCluster } from '../provider/cluster-identity.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { KubeManifest } from './kube-manifest.ts';
import { type KubeResourceProps, RESOURCE_PROPS } from './props.ts';

const ACCOUNT_NAME = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const OIDC_PROVIDER = ':oidc-provider/';

export interface KubeServiceAccountProps extends KubeResourceProps {
  /** The service account's name. Its `namespace` must exist, and is `default` unless you set it. */
  readonly name: string;
  /**
   * How pods get the role's credentials: `PodIdentity`, or `Irsa`, which also works on Fargate.
   * @default 'PodIdentity'
   */
  readonly identity?: 'PodIdentity' | 'Irsa';
  /**
   * For `Irsa`: the ARN of the cluster's IAM OIDC provider.
   * @default - the `openIdConnectProvider` of the provider's `cluster`
   */
  readonly oidcProviderArn?: string;
  /**
   * Labels of the service account.
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * Annotations of the service account.
   * @default - none
   */
  readonly annotations?: Record<string, string>;
  /**
   * Take over a service account that exists. With `'Required'`, fail if it is not there.
   * @default false
   */
  readonly adopt?: boolean | 'Required';
  /**
   * Delete an adopted service account with the stack.
   * @default false
   */
  readonly ownAdopted?: boolean;
}

const PROPS: PropNames<KubeServiceAccountProps> = {
  ...RESOURCE_PROPS,
  name: true,
  identity: true,
  oidcProviderArn: true,
  labels: true,
  annotations: true,
  adopt: true,
  ownAdopted: true,
};

/** A service account with an IAM role for its pods. Grant to it like any principal: `bucket.grantRead(account)`. */
export class KubeServiceAccount extends Construct implements iam.IPrincipal {
  /** The name, as a token: what uses it waits until pods can get the role's credentials. */
  readonly serviceAccountName: string;
  /** The service account's namespace. */
  readonly serviceAccountNamespace: string;
  /** The role that its pods assume. */
  readonly role: iam.IRole;
  /** What a grant to the account goes to: `role`. */
  readonly grantPrincipal: iam.IPrincipal;
  /** That of `role`, for another role's trust policy. */
  readonly assumeRoleAction: string;
  /** How a policy names `role`. */
  readonly policyFragment: iam.PrincipalPolicyFragment;
  /** The AWS account of `role`. */
  readonly principalAccount?: string;

  constructor(scope: Construct, id: string, props: KubeServiceAccountProps) {
    super(scope, id);
    warnOfUnknownProps(this, props, PROPS);
    const { provider, name, namespace = 'default', identity = 'PodIdentity', labels, adopt, timeout } = props;
    this.#check({ ...props, namespace, identity });
    const isIrsa = identity === 'Irsa';
    const assumedBy = isIrsa
      ? this.#webIdentity(props, `system:serviceaccount:${namespace}:${name}`)
      : new iam.ServicePrincipal('pods.eks.amazonaws.com').withSessionTags();
    const role = new iam.Role(this, 'Role', { assumedBy });

    const annotations = isIrsa
      ? { ...props.annotations, 'eks.amazonaws.com/role-arn': role.roleArn }
      : props.annotations;
    const account = new KubeManifest(this, 'Manifest', {
      provider,
      adopt,
      ownAdopted: props.ownAdopted,
      timeout,
      triggers: props.triggers,
      removalPolicy: props.removalPolicy,
      manifest: { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace, labels, annotations } },
    });
    const association = isIrsa ? undefined : this.#associate(provider, role, name, namespace);
    // A pod that starts before the association exists never gets credentials.
    if (association) account.node.addDependency(association);
    if (props.removalPolicy) {
      // A retained account is of no use without them.
      for (const kept of [role, association]) kept?.applyRemovalPolicy(props.removalPolicy);
      // The role's policies are made later, by grants. This runs before an aspect that gives the whole app a default.
      MissingRemovalPolicies.of(role).apply(props.removalPolicy, { priority: AspectPriority.MUTATING - 1 });
    }

    this.serviceAccountName = account.objectName;
    this.serviceAccountNamespace = namespace;
    this.role = role;
    this.grantPrincipal = role;
    this.assumeRoleAction = role.assumeRoleAction;
    this.policyFragment = role.policyFragment;
    this.principalAccount = role.principalAccount;
  }

  /** Adds a statement to the role's policy. */
  addToPrincipalPolicy(statement: iam.PolicyStatement): iam.AddToPrincipalPolicyResult {
    return this.role.addToPrincipalPolicy(statement);
  }

  #check({ provider, name, namespace, identity, oidcProviderArn }: KubeServiceAccountProps): void {
    if (!provider?.serviceToken) throw mistake(this, 'Set provider to a KubeProvider');
    if (!name || !(Token.isUnresolved(name) || ACCOUNT_NAME.test(name))) {
      throw mistake(this, "name must be a service account's name: lower-case letters, digits, dashes and dots");
    }
    if (!Token.isUnresolved(namespace) && !namespaceName.safeParse(namespace).success) {
      throw mistake(this, 'namespace must be at most 63 lower-case letters, digits and dashes');
    }
    if (identity !== 'PodIdentity' && identity !== 'Irsa') throw mistake(this, 'identity must be PodIdentity or Irsa');
    if (oidcProviderArn && identity !== 'Irsa') throw mistake(this, "oidcProviderArn needs identity: 'Irsa'");
  }

  #webIdentity({ provider, oidcProviderArn }: KubeServiceAccountProps, subject: string): iam.IPrincipal {
    const arn = oidcProviderArn ?? knownOf(clusterOf(provider), 'openIdConnectProvider')?.openIdConnectProviderArn;
    if (!arn || !(Token.isUnresolved(arn) || arn.includes(OIDC_PROVIDER))) {
      const remedy = 'Set oidcProviderArn to its ARN, or give the provider a cluster that has one';
      throw mistake(this, `Irsa needs the cluster's IAM OIDC provider. ${remedy}`);
    }
    const issuer = Fn.select(1, Fn.split(OIDC_PROVIDER, arn));
    const claims = { [`${issuer}:aud`]: 'sts.amazonaws.com', [`${issuer}:sub`]: subject };
    // A template cannot have a token as a key.
    const StringEquals = Token.isUnresolved(issuer) ? new CfnJson(this, 'Claims', { value: claims }) : claims;
    return new iam.WebIdentityPrincipal(arn, { StringEquals });
  }

  #associate(provider: IKubeProvider, role: iam.IRole, name: string, namespace: string): CfnPodIdentityAssociation {
    const { clusterName } = provider;
    if (!clusterName) throw mistake(this, "Pod Identity needs the cluster's name. Set clusterName on the provider");
    const association = new CfnPodIdentityAssociation(this, 'Association', {
      clusterName,
      namespace,
      serviceAccount: name,
      roleArn: role.roleArn,
    });
    const agent = agentOf(provider, clusterName);
    if (agent) association.node.addDependency(agent);
    return association;
  }
}

/** The add-on that hands pods their credentials. A cluster that the app makes adds it when it is first asked for. */
function agentOf(provider: IKubeProvider, clusterName: string): IConstruct | undefined {
  const isAgent = (addon: IConstruct): boolean =>
    addon instanceof CfnAddon &&
    addon.addonName === 'eks-pod-identity-agent' &&
    isSameCluster({ scope: addon, name: addon.clusterName }, { scope: provider, name: clusterName }) === true;
  return resourcesAround(provider).find(isAgent) ?? knownOf(clusterOf(provider), 'eksPodIdentityAgent');
}
