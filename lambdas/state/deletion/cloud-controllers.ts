// The controllers that make a cloud resource for each object, and how an object tells each to leave that resource. Pure.
import type { TypeRef } from '../../kube/client/discovery.ts';
import { textAt, valueAt } from '../../kube/fields.ts';
import { groupOf, type KubeObject } from '../../kube/object.ts';
import { serviceOf, wordList } from './kind-words.ts';

export interface CloudController {
  group: RegExp;
  /** For a controller whose providers choose their own groups. */
  finalizer?: string;
  /** The object tells its controller to leave the resource when the object goes. */
  leavesData(object: KubeObject): boolean;
  /** The object shows that it made its resource. Most controllers take over whatever has the right name, and do not say. */
  hasMadeData?(object: KubeObject): boolean;
  /** For a tool whose objects each stand for many resources: the kinds that do. Its others hold nothing. */
  stacks?: string[];
}

const CONTROLLERS: Record<string, CloudController> = {
  ack: {
    group: /\.services\.k8s\.aws$/,
    leavesData: (object) =>
      annotation(object, 'services.k8s.aws/deletion-policy') === 'retain' ||
      annotation(object, 'services.k8s.aws/read-only') === 'true',
    hasMadeData: (object) =>
      !['adopted', 'adoption-policy'].some((key) => annotation(object, `services.k8s.aws/${key}`)),
  },
  crossplane: {
    // The groups that are left out are Crossplane's own machinery.
    group: /^(?!(pkg|apiextensions|ops|protection)\.crossplane\.io$).*\.(upbound|crossplane)\.io$/,
    finalizer: 'finalizer.managedresource.crossplane.io',
    leavesData(object) {
      const policies = valueAt(object, 'spec.managementPolicies');
      // Policies other than the default, `*`, win over deletionPolicy. An empty list only pauses the object.
      if (Array.isArray(policies) && policies.length > 0 && !policies.includes('*'))
        return !policies.includes('Delete');
      return textAt(object, 'spec.deletionPolicy') === 'Orphan';
    },
    hasMadeData: (object) => annotation(object, 'crossplane.io/external-create-succeeded') !== '',
  },
  // Its `terminationPolicy: DoNotTerminate` refuses the deletion rather than leaving the data.
  kubeform: { group: /\.kubeform\.com$/, leavesData: () => false, hasMadeData: () => true },
  configConnector: {
    group: /^(?!(customize\.)?core\.).*\.cnrm\.cloud\.google\.com$/,
    leavesData: (object) => annotation(object, 'cnrm.cloud.google.com/deletion-policy') === 'abandon',
  },
  azureServiceOperator: {
    group: /\.azure\.com$|^azure\.microsoft\.com$/,
    leavesData: (object) =>
      ['skip', 'detach-on-delete'].includes(annotation(object, 'serviceoperator.azure.com/reconcile-policy')),
  },
  atlas: {
    group: /^atlas\.(generated\.)?mongodb\.com$/,
    leavesData: (object) => annotation(object, 'mongodb.com/atlas-resource-policy') === 'keep',
  },
  openStack: {
    group: /\.k-orc\.cloud$/,
    leavesData: (object) =>
      textAt(object, 'spec.managementPolicy') === 'unmanaged' ||
      textAt(object, 'spec.managedOptions.onDelete') === 'detach',
  },
  // A control plane stands for a whole cluster, with all that is stored in it.
  clusterApi: { group: /^controlplane\.cluster\.x-k8s\.io$/, leavesData: () => false },
  pulumi: {
    group: /^pulumi\.com$/,
    stacks: ['Stack'],
    leavesData: (object) => valueAt(object, 'spec.destroyOnFinalize') !== true,
  },
  tofuController: {
    group: /^infra\.contrib\.fluxcd\.io$/,
    stacks: ['Terraform'],
    leavesData: (object) => valueAt(object, 'spec.destroyResourcesOnDeletion') !== true,
  },
  hcpTerraform: {
    group: /^app\.terraform\.io$/,
    stacks: ['Workspace', 'Module'],
    // Operators from before this field destroyed a workspace, and those since fill it in.
    leavesData: (object) =>
      valueAt(object, 'spec.destroyOnDeletion') !== true &&
      ['retain', 'soft', ...(object.kind === 'Module' ? [''] : [])].includes(textAt(object, 'spec.deletionPolicy')),
  },
  otherTerraform: {
    group: /^(tf|terraform|tofu|opentofu)\./,
    stacks: ['Terraform', 'Tf', 'Configuration', 'CloudResource', 'Workspace', 'Module', 'Stack'],
    leavesData: (object) =>
      valueAt(object, 'spec.ignoreDelete') === true ||
      valueAt(object, 'spec.deleteResource') === false ||
      annotation(object, 'terraform.appvia.io/orphan') === 'true',
  },
};

/** Cloud services for access, networks and running code. A kind of theirs holds data only if its name says so. */
const STATELESS_SERVICES = new Set(
  wordList(`iam ram acm sso ssoadmin authorization managedidentity accesscontextmanager orgpolicy tags serviceusage
    ec2 vpc elb elbv2 elasticloadbalancing network networkfirewall networkmanager networkservices networksecurity
    networkconnectivity servicenetworking vpclattice directconnect globalaccelerator route53resolver servicediscovery
    servicedirectory appmesh cloudfront cdn waf wafv2 wafregional shield apigateway apigatewayv2 certificatemanager
    lambda cloudfunctions run apprunner ecs eks batch autoscaling applicationautoscaling appautoscaling emrcontainers
    sfn scheduler cloudscheduler pipes eventbridge cloudwatchevents eventarc cloudwatch monitoring ses sesv2`),
);

/** Without `finalizers`, by the API group alone. */
export function cloudControllerOf({ apiVersion }: TypeRef, finalizers: string[] = []): CloudController | undefined {
  const group = groupOf(apiVersion);
  return Object.values(CONTROLLERS).find((one) => one.group.test(group) || finalizers.includes(one.finalizer ?? ''));
}

export function isOfStatelessService(type: TypeRef): boolean {
  return STATELESS_SERVICES.has(serviceOf(type));
}

function annotation({ metadata }: KubeObject, key: string): string {
  return String(metadata.annotations?.[key] ?? '').toLowerCase();
}
