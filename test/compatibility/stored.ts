// Takes what a release stored out of one sandbox, and puts it into another.
import { S3 } from '@aws-sdk/client-s3';
import pMap from 'p-map';
import { decoded, encoded } from './fixture.ts';

const COLLECTIONS = [
  '/api/v1/namespaces',
  '/api/v1/configmaps',
  '/api/v1/persistentvolumeclaims',
  '/apis/apps/v1/deployments',
  '/apis/rbac.authorization.k8s.io/v1/roles',
  '/api/v1/secrets',
  '/api/v1/events',
];

const isMadeByKubernetes = ({ kind, metadata, reason }) =>
  metadata.name === 'kube-root-ca.crt' || (kind === 'Event' && reason !== 'Deleted');

/** Each object by its API path, with owners before what they own. */
export async function readObjects(h) {
  const objects = {};
  for (const collection of COLLECTIONS) {
    const { apiVersion, kind, items } = await h.get(collection);
    for (const { status: _status, ...item } of items) {
      const object = { apiVersion, kind: kind.replace(/List$/, ''), ...item };
      const { namespace, name } = item.metadata;
      const folder = namespace ? collection.replace(/\w+$/, `namespaces/${namespace}/$&`) : collection;
      if (!isMadeByKubernetes(object)) objects[`${folder}/${name}`] = withEncodedValues(object, decoded);
    }
  }
  return objects;
}

/** The API server gives each object a new UID, so the old ones are replaced wherever they appear. */
export async function loadObjects({ kube }, objects) {
  const uids = new Map();
  const bodyOf = (object) => {
    const text = JSON.stringify(object).replace(/[0-9a-f-]{36}/g, (uid) => uids.get(uid) ?? uid);
    const { metadata, ...rest } = withEncodedValues(JSON.parse(text), encoded);
    return { ...rest, metadata: { ...metadata, uid: undefined, resourceVersion: undefined } };
  };
  for (const [path, object] of Object.entries(objects)) {
    const { metadata } = await kube.call('POST', path.replace(/\/[^/]+$/, ''), bodyOf(object));
    uids.set(object.metadata.uid, metadata.uid);
  }
  const complete = async ([path, object]) => {
    const { data, binaryData, metadata } = bodyOf(object);
    await kube.call('PATCH', path, { data, binaryData, metadata: { annotations: metadata.annotations } });
    // Last, since every other write makes us the manager of its fields.
    await kube.call('PATCH', path, { metadata: { managedFields: metadata.managedFields } });
  };
  await pMap(Object.entries(objects), complete, { concurrency: 8 });
}

function withEncodedValues(object, convert) {
  const field = object.kind === 'Secret' ? 'data' : 'binaryData';
  if (!object[field]) return object;
  const values = Object.entries(object[field]).map(([key, value]) => [key, convert(value)]);
  return { ...object, [field]: Object.fromEntries(values) };
}

export function s3Of({ aws }) {
  return new S3({ ...aws.clientConfig, forcePathStyle: true, requestChecksumCalculation: 'WHEN_REQUIRED' });
}

/** Every file of the buckets whose names start with `prefix`. */
export async function readFiles(h, prefix) {
  const [s3, files] = [s3Of(h), []];
  const { Buckets = [] } = await s3.listBuckets();
  for (const { Name: Bucket } of Buckets.filter(({ Name }) => Name.startsWith(prefix))) {
    for (const { Key } of (await s3.listObjectsV2({ Bucket })).Contents ?? []) {
      const { Metadata, Body } = await s3.getObject({ Bucket, Key });
      files.push({ Bucket, Key, Metadata, base64: await Body.transformToString('base64') });
    }
  }
  return files;
}

export async function loadFiles(h, files) {
  const s3 = s3Of(h);
  for (const Bucket of new Set(files.map((file) => file.Bucket))) await s3.createBucket({ Bucket });
  for (const { base64, ...file } of files) await s3.putObject({ ...file, Body: Buffer.from(base64, 'base64') });
}

/** moto's keys end with its process. This KMS has none: its ciphertext is the request, so it opens in any sandbox. */
export function serveKeylessKms({ aws }) {
  aws.serve('kms', ({ operation, body }) => {
    const { CiphertextBlob, EncryptionContext } = JSON.parse(body);
    if (operation === 'Encrypt') return { status: 200, body: JSON.stringify({ CiphertextBlob: btoa(body) }) };
    const sealed = JSON.parse(atob(CiphertextBlob));
    return sealed.EncryptionContext.QSContext === EncryptionContext.QSContext
      ? { status: 200, body: JSON.stringify({ Plaintext: sealed.Plaintext }) }
      : { status: 400, body: JSON.stringify({ __type: 'InvalidCiphertextException' }) };
  });
}
