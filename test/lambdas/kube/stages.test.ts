import { expect, test } from '@jest/globals';
import { inApplyOrder, inStages } from '../../../lambdas/kube/apply/stages.ts';

const objects = [
  'admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration',
  'example.com/v1 PodPolicy',
  'apps/v1 Deployment',
  'example.com/v1 Database',
  'v1 Secret',
  'v1 ServiceAccount',
  'v1 Namespace',
].map((text) => ({ apiVersion: text.split(' ')[0], kind: text.split(' ')[1] }));
const kinds = (stages) => stages.map((stage) => stage.map(({ kind }) => kind).join('+')).join(' ');

test('a custom object listed before the first workload is applied before it', () => {
  expect(kinds(inApplyOrder(objects))).toBe(
    'Namespace ServiceAccount Secret PodPolicy Deployment Database ValidatingWebhookConfiguration',
  );
});

test('every custom object is deleted before the workloads', () => {
  expect(kinds(inStages(objects).reverse())).toBe(
    'ValidatingWebhookConfiguration PodPolicy+Database Deployment Secret ServiceAccount Namespace',
  );
});
