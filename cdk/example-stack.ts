import { join } from 'node:path';
import { type App, CfnOutput, Fn, Stack } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import { ExampleWorkload } from './example-workload.ts';
import { KubeProvider, type VpcEndpointName } from './index.ts';

const USAGE = 'cdk deploy -c clusterName=prod -c vpcId=vpc-0123 -c subnetIds=subnet-01,subnet-02';

/** The provider and the example workload, for the existing cluster that the app's context names. */
export function addExampleStack(app: App): Stack {
  const list = (key: string): string[] | undefined => {
    const items = String(app.node.tryGetContext(key) ?? '').split(',');
    return items.some(Boolean) ? items.map((item) => item.trim()) : undefined;
  };
  const [clusterName] = list('clusterName') ?? [];
  const [vpcId] = list('vpcId') ?? [];
  if (!clusterName || !vpcId) throw new Error(`Set the context values clusterName and vpcId, as in: ${USAGE}`);
  const subnetIds = list('subnetIds');
  const { CDK_DEFAULT_ACCOUNT: account, CDK_DEFAULT_REGION: region } = process.env;
  if (!subnetIds && !account) throw new Error(`With no AWS credentials to look them up, name the subnets: ${USAGE}`);

  const stack = new Stack(app, list('stackName')?.[0] ?? 'CfnKube', { env: subnetIds ? {} : { account, region } });
  const vpc = subnetIds
    ? ec2.Vpc.fromVpcAttributes(stack, 'Vpc', {
        vpcId,
        vpcCidrBlock: list('vpcCidr')?.[0],
        // CDK wants a zone for each subnet. Nothing that is deployed uses them.
        availabilityZones: subnetIds.map((_, index) => Fn.select(index, Fn.getAzs())),
        privateSubnetIds: subnetIds,
        privateSubnetRouteTableIds: list('routeTableIds'),
      })
    : ec2.Vpc.fromLookup(stack, 'Vpc', { vpcId });
  const endpoints = list('vpcEndpoints');
  const vpcEndpoints = endpoints?.[0] === 'true' || (endpoints?.[0] !== 'false' && (endpoints as VpcEndpointName[]));
  const provider = new KubeProvider(stack, 'Kube', { vpc, clusterName, vpcEndpoints });
  new CfnOutput(stack, 'ServiceToken', { value: provider.serviceToken });
  new CfnOutput(stack, 'KubeConfigPath', { value: provider.kubeConfigPath });

  const chart = join(import.meta.dirname, '../templates/examples/charts/hello');
  new ExampleWorkload(stack, 'Example', { chart, helmProvider: provider, manifestProvider: provider });
  return stack;
}
