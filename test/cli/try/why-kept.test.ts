import { expect, test } from '@jest/globals';
import { whyKept } from '../../../cli/try/why-kept.ts';

const crd = (manager, annotations) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com', annotations, managedFields: [{ manager }] },
});

test("a CRD from a chart's crds/ is kept on purpose, and one from its templates or a manifest is a leak", () => {
  expect(whyKept(crd('helm'), [], [])).toBe("what is in a chart's crds/ is never deleted");
  expect(whyKept(crd('helm', { 'meta.helm.sh/release-name': 'app' }), [], [])).toBeUndefined();
  expect(whyKept(crd('cfn-kube'), [], [])).toBeUndefined();
});

test('a namespace that holds something kept is kept too, and one that holds only a leak is not', () => {
  const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  const configMap = (namespace, name, annotations = {}) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace, name, annotations },
  });
  const left = [
    configMap('shop', 'leak'),
    configMap('shop', 'data', { 'helm.sh/resource-policy': 'keep' }),
    configMap('other', 'leak'),
  ];
  expect(whyKept(namespace('shop'), [], [], left)).toBe('it holds ConfigMap/shop/data');
  expect(whyKept(namespace('other'), [], [], left)).toBeUndefined();
});
