import * as z from 'zod/mini';
import { ACCESS_OTHER_NAMES, accessProperties, namesACluster, timeoutProperties, triggerProperties } from './common.ts';
import {
  defineContract,
  matching,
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
    Name: required(
      matching(/^[^/\s]+((\/|\s+)[^/\s]+|\s+(-l|--selector)[ =]\s*\S.*)?$/, 'kind/name, such as svc/web'),
      'The object, as kubectl names it: `svc/web`. Short names work. `nodes` or `pods -l app=web` gives a list.',
    ),
    Namespace: optional(namespaceName, "Default: the context's, else `default`."),
    JsonPath: required(text, "In kubectl's dialect: `{.status.loadBalancer.ingress[0].hostname}`."),
    Timeout: optional(
      z.union(
        [
          positiveNumber,
          z.pipe(
            z.literal(['0', 0]),
            z.transform(() => 0),
          ),
        ],
        'must be a number of seconds',
      ),
      'Seconds to wait for a value; 0 does not wait. It wins over `TimeoutMinutes`.',
    ),
    ResponseKey: optional(text, 'One more attribute name for the value.'),
    ...accessProperties,
    ...triggerProperties,
    ...timeoutProperties,
  },
  rules: [namesACluster],
  otherNames: {
    Name: ['ObjectName'],
    Namespace: ['ObjectNamespace'],
    Timeout: ['TimeoutSeconds'],
    ...ACCESS_OTHER_NAMES,
  },
  ref: "The value, or `MD5-<hex>` of it above 1,000 bytes. Never a Secret's value.",
  attributes: { Value: "The value. A Secret's is marked NoEcho." },
});

export type KubeGetProperties = PropertiesOf<typeof kubeGet>;
