// `--existing`: objects that are in the cluster before the stack, put there with kubectl as their owner would have.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { stringifyJson } from '../../lambdas/contract/json.ts';
import { CRD, groupKind, isBuiltIn, type KubeObject } from '../../lambdas/kube/object.ts';
import { objectsOfText } from '../../lambdas/kube/parsing/documents.ts';
import { isExported } from '../convert/cleaner/cleaner.ts';
import { writtenPart } from '../convert/cleaner/fields.ts';
import { RECORD_KINDS } from '../convert/cleaner/omissions.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { readText } from '../template/files.ts';
import { runTool } from './tools.ts';

export function readExisting(path: string): KubeObject[] {
  const objects = manifestFiles(path).flatMap((file) => objectsOfText(readText(file), file));
  if (objects.length === 0) throw new Error(`--existing ${path} holds no Kubernetes object`);
  return objects.flatMap(asNew);
}

function manifestFiles(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).sort();
  return names
    .filter((name) => /\.(ya?ml|json)$/i.test(name) && !/(^|\/)\./.test(name))
    .map((name) => join(path, name));
}

export async function applyExisting(sandbox: Sandbox, objects: KubeObject[]): Promise<void> {
  const kubectl = async (args: string[], items: KubeObject[]): Promise<void> => {
    if (items.length === 0) return;
    const input = stringifyJson({ apiVersion: 'v1', kind: 'List', items });
    await runTool(sandbox, 'kubectl', [...args, '--filename=-'], { input, subject: '--existing' });
  };
  const namespaces = objects.filter((object) => groupKind(object) === 'Namespace');
  const crds = objects.filter((object) => groupKind(object) === CRD);
  await kubectl(['apply'], namespaces);
  for (const name of new Set(objects.flatMap(({ metadata }) => metadata.namespace || []))) {
    await sandbox.kube.request('POST', '/api/v1/namespaces', { metadata: { name } });
  }
  // Many are too large for the annotation that a plain apply adds.
  await kubectl(['apply', '--server-side'], crds);
  await kubectl(['wait', '--for=condition=Established'], crds);
  await kubectl(
    ['apply'],
    objects.filter((object) => !namespaces.includes(object) && !crds.includes(object)),
  );
}

/** What `kubectl get -o yaml` prints holds what another cluster assigned, and what this one's controllers make again. */
function asNew(object: KubeObject): KubeObject[] {
  if (!isExported(object)) return [object];
  if (RECORD_KINDS.includes(groupKind(object)) || object.metadata.ownerReferences?.some(isBuiltIn)) return [];
  // No operator runs here to give a custom object its status again.
  return [isBuiltIn(object) ? writtenPart(object) : { ...writtenPart(object), status: object.status }];
}
