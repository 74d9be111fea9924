import type { CfnResource } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import type * as iam from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { Construct, Dependable, DependencyGroup, type IConstruct } from 'constructs';
import { mistake, type PropNames, warn, warnOfUnknownProps } from '../mistake.ts';
import { clusterArn } from './arns.ts';
import { addAccessEntry, creatorRoleFor, knownOf, trust } from './cluster.ts';
import { Helpers } from './helpers.ts';
import { importProvider } from './imported-provider.ts';
import { KubeConfig } from './kube-config.ts';
import { nodesOf } from './nodes.ts';
import { thoseBefore } from './order.ts';
import { addPlanAlias, allowPlanning } from './plan-alias.ts';
import type {
  IHelpers,
  IKubeConfig,
  IKubeProvider,
  KubeCluster,
  KubeProviderAttributes,
  KubeProviderProps,
} from './props.ts';
import { allow, allowReadingStacks, fipsSettingOf, functionRole, ProviderFunction } from './provider-function.ts';
import { VpcEndpoints, WORKER_ENDPOINTS } from './vpc-endpoints.ts';
import { Workers } from './workers.ts';

const PROPS: PropNames<KubeProviderProps> = {
  cluster: true,
  clusterName: true,
  kubeConfig: true,
  vpc: true,
  vpcSubnets: true,
  clusterSecurityGroup: true,
  clusterRole: true,
  createAccessEntry: true,
  accessPolicyName: true,
  accessNamespaces: true,
  stateNamespace: true,
  vpcEndpoints: true,
  helmLayer: true,
  environment: true,
  logRetention: true,
  workerMemorySize: true,
  codeLocation: true,
};

/**
 * The functions behind the Kubernetes resource types, and their way into one cluster.
 * Never rename or move a deployed provider: its resources cannot change their ServiceToken.
 */
export class KubeProvider extends Construct implements IKubeProvider, ec2.IConnectable {
  /** A provider that another stack, or the plain template, deployed. */
  static fromKubeProviderAttributes(scope: Construct, id: string, attributes: KubeProviderAttributes): IKubeProvider {
    return importProvider(scope, id, attributes);
  }

  /** The gateway's ARN. Whoever may invoke it holds the provider's rights in the cluster. */
  readonly serviceToken: string;
  /** The `cluster` that it was given. */
  readonly cluster?: KubeCluster;
  /** The EKS cluster's name, if it is known. */
  readonly clusterName?: string;
  /** The kubeconfig that it was given, or made. */
  readonly kubeConfig: IKubeConfig;
  /** `s3://bucket/key` of the encrypted kubeconfig. */
  readonly kubeConfigPath: string;
  /** The encryption context is `{"QSContext": <this value>}`. */
  readonly kubeConfigKmsContext: string;
  /** The context to use in the kubeconfig. */
  readonly kubeContext?: string;
  /** The role that the workers assume for the cluster, if they assume one. */
  readonly clusterRoleArn?: string;
  /** Where resources keep their inventories. */
  readonly stateNamespace?: string;
  /** The workers' role: the provider's identity in the cluster. */
  readonly role: iam.IRole;
  /** What a grant to the provider goes to: the workers' role. */
  readonly grantPrincipal: iam.IPrincipal;
  /** The workers' security group. */
  readonly securityGroup: ec2.ISecurityGroup;
  /** The workers' network rules. */
  readonly connections: ec2.Connections;
  /** Receives the events of CloudFormation, and answers them. */
  readonly gatewayFunction: lambda.Function;
  /** The worker for manifests, patches and reads. */
  readonly manifestFunction: lambda.Function;
  /** The worker for Helm releases. */
  readonly helmFunction: lambda.Function;
  /** The function behind the helper types. */
  readonly helpers: IHelpers;

  constructor(scope: Construct, id: string, props: KubeProviderProps) {
    super(scope, id);
    warnOfUnknownProps(this, props, PROPS);
    const { cluster } = props;
    if (cluster && props.clusterName) throw mistake(this, 'Set cluster or clusterName, not both');
    if (cluster && !knownOf(cluster, 'clusterName')) {
      throw mistake(this, 'cluster must be a cluster of aws-eks or aws-eks-v2. For any other, set clusterName and vpc');
    }
    const vpc = props.vpc ?? knownOf(cluster, 'vpc');
    if (!vpc) throw mistake(this, "Set vpc: the workers run in a VPC that reaches the cluster's API");

    const creatorRole = creatorRoleFor(this, props);
    const clusterRole = props.clusterRole ?? creatorRole;
    this.cluster = cluster;
    this.clusterName = cluster?.clusterName ?? props.clusterName ?? props.kubeConfig?.clusterName;
    this.helpers = Helpers.of(this, props);
    this.kubeConfig = props.kubeConfig ?? this.#createKubeConfig();
    this.kubeConfigPath = this.kubeConfig.path;
    this.kubeConfigKmsContext = this.kubeConfig.kmsContext;
    this.kubeContext = this.kubeConfig.kubeContext;
    this.clusterRoleArn = clusterRole?.roleArn;
    this.stateNamespace = props.stateNamespace ?? props.accessNamespaces?.[0];

    const workers = new Workers(this, 'Workers', { ...props, vpc });
    this.role = workers.role;
    this.grantPrincipal = workers.role;
    this.securityGroup = workers.securityGroup;
    this.connections = workers.securityGroup.connections;
    this.manifestFunction = workers.manifest;
    this.helmFunction = workers.helm;
    this.gatewayFunction = this.#createGateway(props);
    this.serviceToken = this.gatewayFunction.functionArn;
    addPlanAlias(this, this.gatewayFunction);

    this.#grantClusterAccess();
    if (creatorRole) trust(creatorRole, this.role);
    else addAccessEntry(this, this.role, this.clusterName, props);
    this.#openControlPlane(props);
    this.#createEndpoints(vpc, props);

    // Depending on the provider means depending on all that a Delete needs, wherever it is defined.
    const nodes = thoseBefore(this.gatewayFunction.node.defaultChild as CfnResource, () => nodesOf(this));
    const outside = Dependable.of(new DependencyGroup(this.kubeConfig, nodes, ...(clusterRole ? [clusterRole] : [])));
    const provider = this;
    Dependable.implement(this, {
      get dependencyRoots(): IConstruct[] {
        return [provider, ...outside.dependencyRoots];
      },
    });
  }

  /** Lets a role run `diff`, `drift` and `status` with `--read-only`. It can change nothing, and read no Secret. */
  grantPlan(grantee: iam.IGrantable): void {
    allowPlanning(grantee.grantPrincipal, this.gatewayFunction);
  }

  #createKubeConfig(): IKubeConfig {
    if (!this.clusterName) throw mistake(this, 'Set cluster, clusterName or kubeConfig to say which cluster to use');
    return new KubeConfig(this, 'KubeConfig', { clusterName: this.clusterName });
  }

  #createGateway(props: KubeProviderProps): lambda.Function {
    const { codeLocation, logRetention } = props;
    const role = functionRole(this, 'GatewayRole');
    const workerArns = [this.manifestFunction.functionArn, this.helmFunction.functionArn];
    role.addToPolicy(allow(['lambda:InvokeFunction'], [...workerArns, this.helpers.serviceToken]));
    const environment = {
      ...fipsSettingOf(props),
      MANIFEST_FUNCTION: this.manifestFunction.functionName,
      HELM_FUNCTION: this.helmFunction.functionName,
    };
    const options = { environment };
    const gateway = new ProviderFunction(this, 'Gateway', {
      name: 'gateway',
      role,
      codeLocation,
      logRetention,
      options,
    });
    gateway.allowHandOver(this.helpers.serviceToken);
    allowReadingStacks(role, ['cloudformation:DescribeStacks']);
    return gateway.function;
  }

  #grantClusterAccess(): void {
    this.kubeConfig.grantRead(this);
    if (this.clusterName) {
      // Also how a Delete proves that the cluster is gone.
      this.role.addToPrincipalPolicy(allow(['eks:DescribeCluster'], [clusterArn(this, this.clusterName)]));
    }
    if (this.clusterRoleArn) this.role.addToPrincipalPolicy(allow(['sts:AssumeRole'], [this.clusterRoleArn]));
  }

  #openControlPlane({ cluster, clusterSecurityGroup }: KubeProviderProps): void {
    const groupId =
      clusterSecurityGroup?.securityGroupId ??
      knownOf(cluster, 'clusterSecurityGroupId') ??
      this.kubeConfig.clusterSecurityGroupId;
    if (!groupId) {
      const advice =
        'Nothing admits the workers to a private API endpoint. Set clusterSecurityGroup, unless it is public';
      warn(this, 'noControlPlaneRule', advice);
      return;
    }
    // Made here and not through `connections`, which would put it in the cluster's stack and make a cycle.
    new ec2.CfnSecurityGroupIngress(this, 'ControlPlaneIngress', {
      description: 'cfn-kube workers to the Kubernetes API',
      groupId,
      sourceSecurityGroupId: this.securityGroup.securityGroupId,
      ipProtocol: 'tcp',
      fromPort: 443,
      toPort: 443,
    });
  }

  #createEndpoints(vpc: ec2.IVpc, { vpcEndpoints, vpcSubnets }: KubeProviderProps): void {
    if (!vpcEndpoints) return;
    new VpcEndpoints(this, 'Endpoints', {
      vpc,
      names: vpcEndpoints === true ? WORKER_ENDPOINTS : vpcEndpoints,
      subnetIds: vpc.selectSubnets({ ...vpcSubnets, onePerAz: true }).subnetIds,
      routeTableIds: [
        ...new Set(vpc.selectSubnets(vpcSubnets).subnets.map(({ routeTable }) => routeTable.routeTableId)),
      ],
    });
  }
}
