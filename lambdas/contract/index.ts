import { cleanupLoadBalancers } from './cleanup-load-balancers.ts';
import { copyZips } from './copy-zips.ts';
import { deleteBucketContents } from './delete-bucket-contents.ts';
import type { Contract } from './fields.ts';
import { helmRelease } from './helm-release.ts';
import { kubeConfig } from './kube-config.ts';
import { kubeGet } from './kube-get.ts';
import { kubeManifest } from './kube-manifest.ts';
import { kubePatch } from './kube-patch.ts';
import { lambdaCleanup } from './lambda-cleanup.ts';

export const CONTRACTS: Contract[] = [
  kubeManifest,
  helmRelease,
  kubeGet,
  kubePatch,
  kubeConfig,
  lambdaCleanup,
  cleanupLoadBalancers,
  copyZips,
  deleteBucketContents,
];

export function contractOf(type: string): Contract | undefined {
  return CONTRACTS.find(({ types }) => types.some((name) => name === type));
}
