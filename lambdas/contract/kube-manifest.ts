import * as z from 'zod/mini';
import {
  ACCESS_OTHER_NAMES,
  accessProperties,
  namesACluster,
  ownershipProperties,
  timeoutProperties,
  triggerProperties,
  updateProperties,
  waitProperties,
} from './common.ts';
import {
  anyMap,
  defineContract,
  fileUrl,
  flag,
  listOf,
  matching,
  namespaceName,
  optional,
  type PropertiesOf,
  text,
} from './fields.ts';
import { UNKNOWN_VALUE } from './plan.ts';

// The Quick Start's templates pass NotFound for a caller that they could not look up. A plan may not know a role's ARN yet.
const iamIdentity = matching(
  new RegExp(String.raw`^arn:[\w-]+:iam::\d{12}:(role/.|user/.|root$)|^NotFound$|${UNKNOWN_VALUE}`),
  'the ARN of an IAM role or user',
);
const userMapping = z.strictObject(
  { Arns: listOf(iamIdentity), Groups: z.optional(listOf(text)), Username: z.optional(text) },
  'must be {Arns, Groups, Username}',
);

export const kubeManifest = defineContract({
  types: ['Custom::KubeManifest'],
  summary: 'Applies Kubernetes objects, prunes those that leave the manifest, and deletes them with the stack.',
  properties: {
    Manifest: optional(
      z.union([text, anyMap, z.array(anyMap)], 'must be a map, a list of maps, or YAML or JSON text'),
      'A map, a list of maps, or YAML or JSON text with any number of documents. `kind: List` is flattened.',
    ),
    Url: optional(fileUrl, 'The same from `s3://`, `https://` or `http://`. It may be gzipped.'),
    Sha256: optional(matching(/^[0-9a-fA-F]{64}$/, '64 hexadecimal digits'), 'The SHA-256 of the file at `Url`.'),
    Namespace: optional(namespaceName, "For objects that name none. Default: the context's, else `default`."),
    Wait: optional(flag, '`true` waits until every object is ready; `false` waits for no Job. Default: Jobs and CRDs.'),
    ...waitProperties,
    ...updateProperties,
    Users: optional(
      z.union([userMapping, z.array(userMapping)], 'must be {Arns, Groups, Username}, or a list of these'),
      '`{Arns, Groups, Username}`, or a list of these, merged into `aws-auth` entry by entry.',
    ),
    ...accessProperties,
    ...ownershipProperties,
    AdoptLabel: optional(
      text,
      "With `Adopt`, a label's key. An object to which the manifest gives this label is taken over only if it has it already.",
    ),
    ...triggerProperties,
    ...timeoutProperties,
  },
  rules: [
    namesACluster,
    ({ Manifest, Url, Users }) => (Manifest || Url || Users ? undefined : 'Set Manifest, Url or Users'),
    ({ Manifest, Url }) => (Manifest && Url ? 'Set Manifest or Url, not both' : undefined),
    ({ Sha256, Url }) => (Sha256 && !Url ? 'Sha256 pins a download, so it needs Url' : undefined),
  ],
  refused: {
    HttpProxy: 'Run "cfn-kube convert" on the template: it writes a ConfigMap and two Custom::KubePatch in its place',
    VpcId: 'It belongs to HttpProxy, which "cfn-kube convert" replaces',
  },
  otherNames: {
    Manifest: ['YamlBody'],
    Url: ['ManifestUrl'],
    Namespace: ['OverrideNamespace'],
    Wait: ['WaitForRollout'],
    IgnoreFields: ['IgnoreChanges', 'IgnoreDifferences'],
    Adopt: ['Overwrite'],
    ...ACCESS_OTHER_NAMES,
  },
  ref: "The first object's API path, such as `/api/v1/namespaces/default/configmaps/x`.",
  attributes: {
    name: "The first object's name.",
    namespace: "The first object's namespace; empty for a cluster-wide object.",
    uid: "The first object's UID.",
    resourceVersion: "The first object's resource version.",
    selfLink: "The first object's API path.",
    '<Kind><n>': 'The name of each object in manifest order, such as `ConfigMap0`.',
  },
});

export type KubeManifestProperties = PropertiesOf<typeof kubeManifest>;
