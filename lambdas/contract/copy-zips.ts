import { timeoutProperties } from './common.ts';
import {
  bucketName,
  defineContract,
  listOf,
  matching,
  type PropertiesOf,
  required,
  text,
  withDefault,
} from './fields.ts';

export const copyZips = defineContract({
  types: ['Custom::CopyZips'],
  summary:
    'Copies objects from one bucket to another. ' +
    'Delete removes each copy, unless another resource copies it too or its key was in use before.',
  properties: {
    SourceBucket: required(bucketName, 'The bucket to copy from. It may be in another region.'),
    DestBucket: required(bucketName, 'The bucket to copy to.'),
    Prefix: withDefault(text, '', 'Put before each of `Objects`, in both buckets.'),
    Objects: required(listOf(matching(/./, 'a key')), 'The keys, without `Prefix`.'),
    ...timeoutProperties,
  },
  ref: 'An id that changes with the set of copies.',
  attributes: {},
});

export type CopyZipsProperties = PropertiesOf<typeof copyZips>;
