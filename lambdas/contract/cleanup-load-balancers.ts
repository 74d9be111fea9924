import { clusterName, timeoutProperties } from './common.ts';
import { defineContract, matching, optional, type PropertiesOf, required } from './fields.ts';

export const cleanupLoadBalancers = defineContract({
  types: ['Custom::CleanupLoadBalancers'],
  summary:
    "When its stack is deleted, removes the load balancers, target groups, detached CNI interfaces and security groups tagged as a cluster's own. " +
    'It leaves what CloudFormation or EKS manages. An update removes nothing, nor does the rollback of a stack that did not make the cluster, ' +
    'nor the removal of a nested stack while another stack of its root has the cluster.',
  properties: {
    ClusterName: required(clusterName, 'The cluster that the tags name.'),
    VpcId: optional(matching(/^vpc-\w+$/, 'the id of a VPC'), 'Look only in this VPC.'),
    ...timeoutProperties,
  },
  ref: 'An id with no meaning.',
  attributes: {},
});

export type CleanupLoadBalancersProperties = PropertiesOf<typeof cleanupLoadBalancers>;
