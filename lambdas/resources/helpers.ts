import type { ResourceType } from '../runtime/resource.ts';
import { cleanupLoadBalancersResource } from './cleanup-load-balancers.ts';
import { copyZipsResource } from './copy-zips.ts';
import { deleteBucketContentsResource } from './delete-bucket-contents.ts';
import { kubeConfigResource } from './kube-config.ts';
import { lambdaCleanupResource } from './lambda-cleanup.ts';

export const HELPER_RESOURCES: ResourceType[] = [
  kubeConfigResource,
  lambdaCleanupResource,
  cleanupLoadBalancersResource,
  copyZipsResource,
  deleteBucketContentsResource,
];
