import type { Contract } from './fields.ts';
import { helmRelease } from './helm-release.ts';
import { kubeGet } from './kube-get.ts';
import { kubeManifest } from './kube-manifest.ts';
import { kubePatch } from './kube-patch.ts';

export const CONTRACTS: Contract[] = [kubeManifest, helmRelease, kubeGet, kubePatch];

export function contractOf(type: string): Contract | undefined {
  return CONTRACTS.find(({ types }) => types.some((name) => name === type));
}
