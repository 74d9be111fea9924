import { timeoutProperties } from './common.ts';
import { bucketName, defineContract, required } from './fields.ts';

export const deleteBucketContents = defineContract({
  types: ['Custom::DeleteBucketContents'],
  summary:
    'When its stack is deleted, empties a bucket, versions and delete markers included. ' +
    'An update removes nothing, nor does the rollback of a stack that did not make the bucket, ' +
    'nor the removal of a nested stack while another stack of its root has the bucket.',
  properties: {
    Bucket: required(bucketName, 'The bucket to empty.'),
    ...timeoutProperties,
  },
  ref: 'An id with no meaning.',
  attributes: {},
});
