import * as z from 'zod/mini';
import {
  ACCESS_OTHER_NAMES,
  accessProperties,
  namesACluster,
  objectName,
  stateNamespace,
  timeoutProperties,
  triggerProperties,
} from './common.ts';
import {
  anyMap,
  defineContract,
  namespaceName,
  oneOf,
  optional,
  type PropertiesOf,
  required,
  text,
  withDefault,
} from './fields.ts';

const patch = z.union([text, anyMap, z.array(anyMap)], 'must be a map, a list of operations, or YAML or JSON text');

export const patchProperties = {
  Patch: required(patch, 'A map, a list of operations for `json`, or either as YAML or JSON text.'),
  PatchType: withDefault(oneOf(['strategic', 'merge', 'json']), 'strategic', 'As in `kubectl patch --type`.'),
};
export type PatchProperties = PropertiesOf<{ properties: typeof patchProperties }>;

export const kubePatch = defineContract({
  types: ['Custom::KubePatch'],
  summary: 'Patches an object that the stack does not own, and restores what it overwrote on Update and Delete.',
  properties: {
    Name: required(objectName, 'The object, as kubectl names it: `deployment/coredns`.'),
    Namespace: optional(namespaceName, "Default: the context's, else `default`."),
    ...patchProperties,
    RestorePatch: optional(
      patch,
      'A patch of the same type that Delete sends, in place of putting back what was overwritten. A rollback does not send it. ' +
        'With it, a `json` patch that is in effect already is not sent again.',
    ),
    ...accessProperties,
    StateNamespace: required(stateNamespace, 'Where the overwritten values are kept.'),
    ...triggerProperties,
    ...timeoutProperties,
  },
  rules: [namesACluster],
  otherNames: {
    Name: ['ResourceName'],
    Namespace: ['ResourceNamespace'],
    Patch: ['ApplyPatch', 'ApplyPatchJson'],
    RestorePatch: ['RestorePatchJson'],
    ...ACCESS_OTHER_NAMES,
  },
  ref: "The patched object's API path.",
  attributes: {},
});

export type KubePatchProperties = PropertiesOf<typeof kubePatch>;
