import { expect } from '@jest/globals';
import { type Answer, type HarnessOptions, type ProxiedRequest, startHarness } from '../support/index.ts';

/** For a fault that never ends: the request gives up after 6 s, and CloudFormation would after 30 s. */
export const HURRIED = { TimeoutMinutes: 0.1, ServiceTimeout: 30 };

/** Functions, a namespace and a resource that no other test shares. */
export async function scenario(options?: HarnessOptions, type = 'Custom::KubeManifest') {
  const h = await startHarness(options);
  const Namespace = await h.namespace('fault');
  return {
    h,
    Namespace,
    resource: h.resource(type),
    /** Properties for a manifest of ConfigMaps with these names. */
    declaring: (...names: string[]) => ({ Namespace, Manifest: names.map(configMap) }),
    /** The ConfigMaps that the test made. */
    async stored(): Promise<string[]> {
      const { items } = await h.get(`/api/v1/namespaces/${Namespace}/configmaps?labelSelector=test`);
      return items.map(({ metadata }) => metadata.name);
    },
  };
}

export function configMap(name: string) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels: { test: 'fault' } }, data: { name } };
}

/** An error as the API server words it. */
export function kubeError(code: number, reason: string, message = reason, headers = {}) {
  return {
    status: code,
    headers,
    body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message },
  };
}

export const FORBIDDEN = kubeError(403, 'Forbidden', 'forbidden: User "deployer" cannot get resource "configmaps"');

export function awsError(status: number, type: string, message = type) {
  return { status, headers: { 'x-amzn-errortype': type }, body: { __type: type, message } };
}

export function isWorkerCall({ operation, headers }: ProxiedRequest): boolean {
  return operation === 'Invoke' && headers['x-amz-invocation-type'] !== 'Event';
}

/** A FAILED that CloudFormation would still accept, given `HURRIED`. */
export function expectTimelyFailure(answer: Answer, ...reasons: (RegExp | string)[]): void {
  expect(answer.Status).toBe('FAILED');
  for (const reason of reasons) expect(answer.Reason).toMatch(reason);
  expect(answer.Reason).not.toMatch(/Unexpected error|undefined|\[object/);
  expect(answer.ms).toBeLessThan(HURRIED.ServiceTimeout * 1000);
  expect(answer.bytes).toBeLessThanOrEqual(4096);
}
