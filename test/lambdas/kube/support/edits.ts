// Random versions of a few objects, for comparing two ways of applying one after another.
import * as fc from 'fast-check';
import { ANYTHING } from './crds.ts';

const oneOf = (...values) => fc.constantFrom(...values);
/** Each key may be left out. */
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const withKeys = (required, fields) => fc.tuple(fc.record(required), some(fields)).map(([a, b]) => ({ ...a, ...b }));
const orNull = (value) => fc.oneof({ arbitrary: value, weight: 5 }, fc.constant(null));
const texts = some({ a: orNull(oneOf('1', '2')), b: orNull(oneOf('1', '2')) });
const listBy = (key, item, minLength = 0) =>
  fc.uniqueArray(item, { selector: (one) => one[key], minLength, maxLength: 3 });
/** A port keeps its name or its number, but not always both. */
const ports = (key, more = {}, minLength = 0) =>
  fc
    .tuple(
      listBy('name', withKeys({ name: oneOf('http', 'grpc', 'admin') }, more), minLength),
      fc.shuffledSubarray([80, 81, 82, 83], { minLength: 3 }),
    )
    .map(([items, numbers]) => items.map((item, index) => ({ ...item, [key]: numbers[index] })));
const metadata = some({ labels: orNull(texts), annotations: texts });
const labels = { app: 'web' };

const container = withKeys(
  { name: oneOf('web', 'proxy'), image: oneOf('web:1', 'web:2', 'web:latest') },
  {
    args: orNull(fc.subarray(['-v', '-q'])),
    env: orNull(
      listBy(
        'name',
        fc
          .tuple(
            oneOf('A', 'B', 'C'),
            oneOf({ value: '1' }, { value: '2' }, { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }),
          )
          .map(([name, source]) => ({ name, ...source })),
      ),
    ),
    ports: ports('containerPort'),
    resources: orNull(some({ limits: orNull(some({ cpu: orNull(oneOf('1', '500m')), memory: oneOf('1Gi') })) })),
    readinessProbe: oneOf(null, { httpGet: { port: 80 } }, { tcpSocket: { port: 80 }, periodSeconds: 5 }),
    securityContext: some({ runAsUser: orNull(oneOf(1, 2)) }),
  },
);
const volume = fc
  .tuple(
    oneOf('data', 'cache'),
    oneOf({ emptyDir: {} }, { emptyDir: { medium: 'Memory' } }, { configMap: { name: 'x' } }),
  )
  .map(([name, source]) => ({ name, ...source }));
const pod = withKeys(
  { containers: listBy('name', container, 1) },
  {
    nodeSelector: orNull(texts),
    volumes: listBy('name', volume),
    tolerations: fc.subarray([{ key: 'a', operator: 'Exists' }, { operator: 'Exists' }]),
    securityContext: orNull(some({ fsGroup: oneOf(1, 2) })),
  },
);

const integer = { type: 'integer' };
const range = { type: 'object', properties: { min: integer, max: integer } };
export const WIDGET_SPEC = {
  type: 'object',
  properties: {
    budget: range,
    limits: { type: 'object', properties: { cpu: range, unit: { type: 'string', default: 'm' } } },
    extras: { type: 'array', items: { type: 'string' } },
    tags: { type: 'object', additionalProperties: { type: 'string' } },
    maybe: { ...range, nullable: true },
    values: ANYTHING,
    rules: {
      type: 'array',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
      items: { type: 'object', required: ['name'], properties: { name: { type: 'string' }, budget: range } },
    },
  },
};
const budget = orNull(some({ min: orNull(oneOf(1, 2)), max: oneOf(3) }));

/** By kind: everything but the object's type and name. */
export const VERSIONS = {
  ConfigMap: withKeys({ metadata }, { data: orNull(texts) }),
  Service: fc.record({
    metadata,
    spec: withKeys(
      { ports: ports('port', { targetPort: oneOf(8080, 'web'), protocol: oneOf('TCP', 'UDP') }, 1) },
      { selector: orNull(texts), sessionAffinity: oneOf(null, 'None', 'ClientIP') },
    ),
  }),
  Deployment: fc.record({
    metadata,
    spec: withKeys(
      {
        replicas: oneOf(0),
        selector: oneOf({ matchLabels: labels }),
        template: fc.record({
          metadata: withKeys({ labels: oneOf(labels) }, { annotations: orNull(texts) }),
          spec: pod,
        }),
      },
      {
        strategy: oneOf({}, { type: 'Recreate' }, { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } }),
        minReadySeconds: orNull(oneOf(1, 2)),
      },
    ),
  }),
  Widget: fc.record({
    metadata,
    spec: some({
      budget,
      limits: orNull(some({ cpu: budget, unit: orNull(oneOf('m', 'k')) })),
      extras: orNull(fc.subarray(['x', 'y'])),
      tags: orNull(texts),
      maybe: budget,
      values: orNull(
        some({ deep: orNull(some({ deeper: orNull(texts), list: fc.subarray([1, 2]) })), flag: orNull(fc.boolean()) }),
      ),
      rules: orNull(listBy('name', withKeys({ name: oneOf('p', 'q', 'r') }, { budget: some({ min: oneOf(1, 2) }) }))),
    }),
  }),
};
