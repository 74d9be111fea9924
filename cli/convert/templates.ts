// A template of the EKS Quick Start's, with its registry types or its first Lambdas, rewritten to use our provider.
import { type Document, isMap, Pair, parseDocument, Scalar, type YAMLMap } from 'yaml';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { parseText } from '../template/parse.ts';
import type { Conversion } from './conversion.ts';
import type { Input } from './inputs.ts';
import { TemplateEditor } from './quickstart/editor.ts';
import { hasHttpProxy, rewriteHttpProxy } from './quickstart/http-proxy.ts';
import { isPlainMap, mapNode, mapUnder, refNode, renameKey } from './quickstart/nodes.ts';
import { OLD_LAMBDAS } from './quickstart/old-lambdas.ts';
import { rewriteReferences, type Successor } from './quickstart/references.ts';
import { describeToken, judgeTokens, type TokenOverrides } from './quickstart/service-tokens.ts';
import { COUNTERPARTS, type Counterpart } from './quickstart/types.ts';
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
      'Otherwise their removal deletes the objects. What is adopted outlives the stack, unless you set OwnAdopted: true.',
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

export function convertTemplate(
  { name, text }: Input,
  step?: MigrationStep,
  overrides: TokenOverrides = {},
): Conversion {
  const source = text.replace(/\r\n?/g, '\n');
  const { warnings } = parseText(source, name);
  // With this schema every scalar stays as it was written.
  const document: Document = parseDocument(source, { schema: 'failsafe', uniqueKeys: false });
  const root = isMap(document.contents) ? document.contents : mapNode([]);
  const editor = new TemplateEditor(root);
  const registered = oldResourcesIn(editor, (body) => COUNTERPARTS.get(String(body.get('Type'))));
  const bodies = editor.entries().map(([, body]) => body);
  const tokens = judgeTokens(editor.entries(), overrides);
  const judgements = tokens.map(describeToken);
  const onLambdas = oldResourcesIn(editor, (body) => OLD_LAMBDAS.get(String(body.get('Type')))).filter(
    ({ logicalId }) => tokens.some(({ isOurs, logicalIds }) => !isOurs && logicalIds.includes(logicalId)),
  );
  if (registered.length + onLambdas.length === 0 && !bodies.some(hasHttpProxy)) {
    const problem =
      `${name} is a template with no AWSQS::Kubernetes::Resource, Get or Helm, and no resource on the Quick Start's ` +
      'Lambdas, so it needs no converting';
    throw new Failure([problem, ...judgements].join('. '));
  }
  if (step === 'retain') [...registered, ...onLambdas].forEach(retain);
  else {
    rewrite(document, editor, step ? [...registered, ...onLambdas] : registered, step === 'adopt');
    for (const [logicalId, body] of editor.entries()) if (hasHttpProxy(body)) rewriteHttpProxy(editor, logicalId, body);
  }
  if (!step && onLambdas.length > 0) editor.warn(stillOnLambdas(onLambdas));

  const isJson = root.flow === true;
  root.flow = false;
  const output = isJson ? asJson(writeYaml(document), name) : writeYaml(document);
  return {
    output,
    warnings: [...new Set([...warnings, ...editor.warnings]), ...adviceOnSize(output)],
    notes: [...judgements.map((text) => `${text}.`), ...STEP_NOTES[step ?? 'none']],
  };
}

function oldResourcesIn(
  editor: TemplateEditor,
  counterpartOf: (body: YAMLMap) => Counterpart | undefined,
): OldResource[] {
  return editor.entries().flatMap(([logicalId, body]) => {
    const counterpart = counterpartOf(body);
    return counterpart ? [{ logicalId, body, counterpart }] : [];
  });
}

function stillOnLambdas(resources: OldResource[]): string {
  return (
    `${resources.map(({ logicalId }) => logicalId).join(', ')}: still on the Quick Start's old Lambdas, to judge by the ` +
    "ServiceToken. In a new stack, pass cfn-kube's ServiceToken in its place. For a deployed stack, use --step retain and " +
    'then --step adopt'
  );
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

function rewrite(document: Document, editor: TemplateEditor, old: OldResource[], renames: boolean): void {
  const parameter = editor.parameter.bind(editor);
  const successors = new Map<string, Successor>();
  for (const { logicalId, body, counterpart } of old) {
    const warn = (message: string): void => editor.warn(`${logicalId}: ${message}`);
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
    properties.delete('ServiceToken');
    properties.items.unshift(new Pair(new Scalar('ServiceToken'), token));
    counterpart.rewrite({ properties, parameters: editor.section('Parameters'), parameter, warn });
    if (counterpart.owns) properties.set('Adopt', new Scalar('true'));

    const newId = renames ? editor.freeName(`${logicalId}Kube`) : logicalId;
    renameKey(editor.resources, logicalId, newId);
    const onIdUsed = (): void => warn(`its Ref is now ${counterpart.ref}. Check what uses it`);
    successors.set(logicalId, { logicalId: newId, attributes: counterpart.attributes, onIdUsed });
  }
  rewriteReferences(document, successors);
}

function asJson(yaml: string, name: string): string {
  const exact = (_key: string, value: unknown): unknown => (typeof value === 'bigint' ? String(value) : value);
  return `${JSON.stringify(parseText(yaml, name).body, exact, 2)}\n`;
}
