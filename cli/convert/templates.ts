// A template that uses AWSQS::Kubernetes::Resource, Get or Helm, rewritten to use our types.
import { type Document, isMap, Pair, parseDocument, Scalar, type YAMLMap } from 'yaml';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { parseText } from '../template/parse.ts';
import { isPlainMap, keysOf, mapNode, mapUnder, refNode, renameKey } from './awsqs/nodes.ts';
import { rewriteReferences, type Successor } from './awsqs/references.ts';
import { COUNTERPARTS, type Counterpart } from './awsqs/types.ts';
import type { Conversion } from './conversion.ts';
import type { Input } from './inputs.ts';
import { SERVICE_TOKEN } from './to-template.ts';
import { adviceOnSize } from './write-workload.ts';
import { writeYaml } from './write-yaml.ts';

export type MigrationStep = 'retain' | 'adopt';

interface OldResource {
  logicalId: string;
  body: YAMLMap;
  counterpart: Counterpart;
}

const STEP_NOTES: Record<MigrationStep | 'none', string[]> = {
  none: [
    'This template is for a new stack. CloudFormation cannot change the type of a resource, and removing an old one ' +
      'deletes its objects, so migrate a deployed stack in this order:',
    '1. Deploy the output of --step retain. It only adds DeletionPolicy: Retain to the old resources.',
    '2. Then deploy the output of --step adopt. Its resources have new logical ids, and Adopt takes the objects over.',
  ],
  retain: ['Step 1 of 2: deploy this and wait for UPDATE_COMPLETE. Then convert it with --step adopt.'],
  adopt: [
    'Step 2 of 2: deploy this only once the stack has DeletionPolicy: Retain on the old resources (--step retain). ' +
      'Otherwise their removal deletes the objects. What is adopted outlives the stack, unless you set OnDelete: Delete.',
  ],
};

/** A Kubernetes object has no top-level `Resources`. */
export function isTemplate(text: string): boolean {
  if (!text.trimStart().startsWith('{')) return /^["']?Resources["']?\s*:/m.test(text);
  try {
    return Object.hasOwn(JSON.parse(text), 'Resources');
  } catch {
    return text.includes('"AWSTemplateFormatVersion"');
  }
}

export function convertTemplate({ name, text }: Input, step?: MigrationStep): Conversion {
  const source = text.replace(/\r\n?/g, '\n');
  const { warnings } = parseText(source, name);
  // With this schema every scalar stays as it was written.
  const document: Document = parseDocument(source, { schema: 'failsafe', uniqueKeys: false });
  const root = isMap(document.contents) ? document.contents : mapNode([]);
  const old = oldResourcesIn(mapUnder(root, 'Resources'));
  if (old.length === 0) {
    throw new Failure(
      `${name} is a template with no AWSQS::Kubernetes::Resource, Get or Helm, so it needs no converting`,
    );
  }
  if (step === 'retain') old.forEach(retain);
  else rewrite(document, root, old, step === 'adopt', warnings);

  const isJson = root.flow === true;
  root.flow = false;
  const output = isJson ? asJson(writeYaml(document), name) : writeYaml(document);
  return { output, warnings: [...new Set(warnings), ...adviceOnSize(output)], notes: STEP_NOTES[step ?? 'none'] };
}

function oldResourcesIn(resources: YAMLMap): OldResource[] {
  return resources.items.flatMap(({ key, value: body }) => {
    const counterpart = isMap(body) && COUNTERPARTS.get(String(body.get('Type')));
    return counterpart ? [{ logicalId: String(key), body, counterpart }] : [];
  });
}

const RETAINED_MARK = 'CfnKubePolicyBeforeMigration';

function retain({ body, counterpart }: OldResource): void {
  if (!counterpart.owns) return;
  // This also makes sure that CloudFormation sees a change to deploy.
  const metadata = mapUnder(body, 'Metadata');
  if (!metadata.has(RETAINED_MARK)) metadata.set(RETAINED_MARK, body.get('DeletionPolicy', true) ?? 'Delete');
  body.set('DeletionPolicy', new Scalar('Retain'));
}

/** Takes back what `retain` added. Returns whether the old resource was retained. */
function restorePolicy(body: YAMLMap): boolean {
  const wasRetained = body.get('DeletionPolicy') === 'Retain';
  const metadata = body.get('Metadata');
  if (!isMap(metadata) || !metadata.has(RETAINED_MARK)) return wasRetained;
  if (metadata.get(RETAINED_MARK) === 'Delete') body.delete('DeletionPolicy');
  else body.set('DeletionPolicy', metadata.get(RETAINED_MARK, true));
  metadata.delete(RETAINED_MARK);
  if (metadata.items.length === 0) body.delete('Metadata');
  return wasRetained;
}

function rewrite(document: Document, root: YAMLMap, old: OldResource[], renames: boolean, warnings: string[]): void {
  if (!root.has('Parameters')) {
    root.items.splice(keysOf(root).indexOf('Resources'), 0, new Pair(new Scalar('Parameters'), mapNode([])));
  }
  const [parameters, resources] = [mapUnder(root, 'Parameters'), mapUnder(root, 'Resources')];
  const freeName = (name: string): string =>
    parameters.has(name) || resources.has(name) ? freeName(`${name}2`) : name;
  const added = new Map<string, string>();
  const parameter = (wanted: string, description: string): string => {
    const name = added.get(wanted) ?? freeName(wanted);
    added.set(wanted, name);
    parameters.set(
      name,
      mapNode([
        ['Type', 'String'],
        ['Description', description],
      ]),
    );
    return name;
  };

  const successors = new Map<string, Successor>();
  for (const { logicalId, body, counterpart } of old) {
    const warn = (message: string): void => void warnings.push(`${logicalId}: ${message}`);
    const properties = mapUnder(body, 'Properties');
    if (!isPlainMap(properties))
      throw new Failure(`${logicalId}: write its Properties out as a map, and convert again`);
    if (!restorePolicy(body) && renames && counterpart.owns) {
      throw new Failure(
        `${logicalId} has no DeletionPolicy: Retain, so replacing it would delete its objects. Convert with ` +
          '--step retain, deploy that template, and give it to --step adopt',
      );
    }
    body.set('Type', counterpart.type);
    const token = refNode(parameter('ServiceToken', SERVICE_TOKEN.Description));
    properties.items.unshift(new Pair(new Scalar('ServiceToken'), token));
    counterpart.rewrite({ properties, parameters, parameter, warn });
    if (counterpart.owns) properties.set('Adopt', new Scalar('true'));

    const newId = renames ? freeName(`${logicalId}Kube`) : logicalId;
    renameKey(resources, logicalId, newId);
    const onIdUsed = (): void => warn(`its Ref is now ${counterpart.ref}. Check what uses it`);
    successors.set(logicalId, { logicalId: newId, attributes: counterpart.attributes, onIdUsed });
  }
  rewriteReferences(document, successors);
}

function asJson(yaml: string, name: string): string {
  const exact = (_key: string, value: unknown): unknown => (typeof value === 'bigint' ? String(value) : value);
  return `${JSON.stringify(parseText(yaml, name).body, exact, 2)}\n`;
}
