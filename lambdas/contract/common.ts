// Properties that the Kubernetes types share.
import * as z from 'zod/mini';
import {
  flag,
  listOf,
  matching,
  namespaceName,
  oneOf,
  optional,
  type PropertiesOf,
  positiveNumber,
  required,
  s3Url,
  text,
  withDefault,
} from './fields.ts';
import type { Json } from './json.ts';

export const clusterName = matching(/^[0-9A-Za-z][\w-]{0,99}$/, 'the name of an EKS cluster');

export const timeoutProperties = {
  TimeoutMinutes: optional(
    positiveNumber,
    'How long the operation may take. Decimals are allowed. It always ends before `ServiceTimeout`.',
  ),
};

export const triggerProperties = {
  Triggers: optional(
    z.custom<Json>(),
    'Any values. They are not used, but a change in them makes an Update, which reads secrets anew and puts drift right.',
  ),
};

export const accessProperties = {
  KubeConfigPath: optional(s3Url, '`s3://bucket/key` of a kubeconfig encrypted with KMS.'),
  KubeConfigKmsContext: withDefault(text, 'EKSQuickStart', 'The encryption context is `{"QSContext": <this value>}`.'),
  KubeContext: optional(text, "A context other than the kubeconfig's current one."),
  ClusterName: optional(
    clusterName,
    'Connect through EKS DescribeCluster. With `KubeConfigPath` too, the kubeconfig connects.',
  ),
  RoleArn: optional(
    matching(/^arn:[\w-]+:iam::\d{12}:role\/./, "an IAM role's ARN"),
    'A role to assume for the cluster.',
  ),
};
export type AccessProperties = PropertiesOf<{ properties: typeof accessProperties }>;

export const ACCESS_OTHER_NAMES = { ClusterName: ['Cluster', 'ClusterId'], KubeConfigPath: ['KubeConfig'] };

export function namesACluster({ KubeConfigPath, ClusterName }: AccessProperties): string | undefined {
  return KubeConfigPath || ClusterName ? undefined : 'Set KubeConfigPath or ClusterName to say which cluster to use';
}

export const stateNamespace = z._default(namespaceName, 'kube-system');

export const DELETION_POLICIES = ['Protect', 'Delete', 'Retain'] as const;
export type DeletionPolicy = (typeof DELETION_POLICIES)[number];

export const ownershipProperties = {
  Adopt: withDefault(
    z.union([flag, z.literal('Required')], 'must be true, false or Required'),
    false,
    '`true` takes over something that exists and is not ours. `Required` also fails, before any write, if it is not there.',
  ),
  OwnAdopted: withDefault(
    flag,
    false,
    'Delete and prune what was adopted as if this resource had made it. A rollback still gives it back. ' +
      'On a manifest, the Create also keeps edits made since `kubectl apply`, and dropping an ARN from `Users` revokes its access.',
  ),
  OnDelete: withDefault(
    oneOf(DELETION_POLICIES),
    'Protect',
    '`Protect` keeps what holds data or would cascade; `Delete` keeps only what an annotation protects; ' +
      '`Retain` keeps everything. The annotation `cfn-kube.io/on-delete` sets it for one object.',
  ),
  StateNamespace: required(stateNamespace, 'Where the inventory is kept.'),
};

export const updateProperties = {
  IgnoreFields: optional(
    listOf(matching(/^\/./, 'a JSON pointer, such as /spec/replicas')),
    'JSON pointers that are set at creation and then left to others, such as `/spec/replicas`.',
  ),
  Recreate: withDefault(
    flag,
    false,
    'Delete and create an object whose immutable field changed. Never what Protect keeps.',
  ),
};

export const objectSelector = matching(/^[^/]+(\/[^/]+){1,2}$/, 'Kind/name or Kind/namespace/name');

export const WAIT_FORMS =
  'as in kubectl wait: condition=Ready, condition=Ready=False, jsonpath={.status.phase}=Bound, create or delete';
// Only the form: the worker parses the rest.
const waitCondition = text.check(
  z.refine((value) => /^(create$|delete$|condition=.|jsonpath=.)/i.test(value.trim()), `must be ${WAIT_FORMS}`),
);

export const waitProperties = {
  WaitFor: optional(
    listOf(z.strictObject({ Object: z.optional(objectSelector), For: waitCondition }, 'must be {Object, For}')),
    'A list of `{Object, For}`. `For` is as in `kubectl wait`: `condition=Ready` or ' +
      '`jsonpath={.status.phase}=Bound`. `Object` is `Kind/name`, by default the first object.',
  ),
  Attributes: optional(
    z.record(
      text,
      z.strictObject({ Object: z.optional(objectSelector), JsonPath: text }, 'must be {Object, JsonPath}'),
      'must be a map',
    ),
    'A map of name to `{Object, JsonPath}`. Each is waited for, then returned for `GetAtt`.',
  ),
};
export type WaitProperties = PropertiesOf<{ properties: typeof waitProperties }>;

export const objectName = matching(/^[^/\s]+(\/|\s+)[^/\s]+$/, 'kind/name, such as svc/web');
