import { accessProperties, namesACluster, objectName, timeoutProperties } from './common.ts';
import {
  defineContract,
  namespaceName,
  optional,
  type PropertiesOf,
  positiveNumber,
  required,
  text,
} from './fields.ts';

export const kubeGet = defineContract({
  types: ['Custom::KubeGet'],
  summary: 'Waits for a field of any object to have a value, and returns it.',
  properties: {
    Name: required(objectName, 'The object, as kubectl names it: `svc/web`. Short names work.'),
    Namespace: optional(namespaceName, "Default: the context's, else `default`."),
    JsonPath: required(text, "In kubectl's dialect: `{.status.loadBalancer.ingress[0].hostname}`."),
    Timeout: optional(positiveNumber, 'Seconds to wait for a value. It wins over `TimeoutMinutes`.'),
    ResponseKey: optional(text, 'One more attribute name for the value.'),
    ...accessProperties,
    ...timeoutProperties,
  },
  rules: [namesACluster],
  ref: "The value, or `MD5-<hex>` of it above 1,000 bytes. Never a Secret's value.",
  attributes: { Value: "The value. A Secret's is marked NoEcho." },
});

export type KubeGetProperties = PropertiesOf<typeof kubeGet>;
