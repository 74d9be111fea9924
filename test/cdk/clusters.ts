// Clusters as `aws-eks` and `aws-eks-v2` make them.
import { Stack } from 'aws-cdk-lib';
import * as eks from 'aws-cdk-lib/aws-eks';
import * as eksV2 from 'aws-cdk-lib/aws-eks-v2';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { newApp } from './support.ts';

export const kubectlLayerIn = (scope, id = 'Layer') =>
  lambda.LayerVersion.fromLayerVersionArn(scope, id, 'arn:aws:lambda:us-east-1:123456789012:layer:kubectl:1');

export function withCluster(props = {}, stack = new Stack(newApp(), 'Shop'), id = 'Cluster') {
  const kubectlLayer = kubectlLayerIn(stack, `${id}Layer`);
  const cluster = new eks.Cluster(stack, id, { version: eks.KubernetesVersion.V1_34, kubectlLayer, ...props });
  return { app: stack.node.root, stack, cluster };
}

export function withClusterV2(props = {}, stack = new Stack(newApp(), 'Shop')) {
  const kubectlProviderOptions = { kubectlLayer: kubectlLayerIn(stack) };
  const cluster = new eksV2.Cluster(stack, 'Cluster', {
    version: eksV2.KubernetesVersion.V1_34,
    kubectlProviderOptions,
    ...props,
  });
  return { app: stack.node.root, stack, cluster };
}

export function importCluster(stack, id, clusterName) {
  const kubectlProvider = eks.KubectlProvider.fromKubectlProviderAttributes(stack, `${id}Kubectl`, {
    functionArn: 'arn:aws:lambda:us-east-1:123456789012:function:kubectl',
    kubectlRoleArn: 'arn:aws:iam::123456789012:role/kubectl',
    handlerRole: iam.Role.fromRoleName(stack, `${id}Handler`, 'handler'),
  });
  return eks.Cluster.fromClusterAttributes(stack, id, { clusterName, kubectlProvider });
}
