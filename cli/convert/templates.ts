// A template of the EKS Quick Start's, with its registry types or its first Lambdas, rewritten to use our provider.
import { type Document, isMap, Pair, Scalar, type YAMLMap } from 'yaml';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { parseText } from '../template/parse.ts';
import { parseYamlDocument } from '../template/yaml-document.ts';
import type { Input } from './inputs.ts';
import { type AddedParameter, TemplateEditor } from './quickstart/editor.ts';
import { hasHttpProxy, rewriteHttpProxy } from './quickstart/http-proxy.ts';
import { isPlainMap, mapNode, mapUnder, refNode, renameKey } from './quickstart/nodes.ts';
import { OLD_LAMBDAS } from './quickstart/old-lambdas.ts';
import { rewriteReferences, type Successor } from './quickstart/references.ts';
import { judgeTokens, type ServiceToken, type TokenOverrides } from './quickstart/service-tokens.ts';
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

export interface MigrationOptions extends TokenOverrides {
  step?: MigrationStep;
}

export interface Migrated {
  output: string;
  /** Whether it has anything of the Quick Start's, or has to pass a parameter on. */
  isConcerned: boolean;
  /** What a parent must now pass to it. */
  addedParameters: AddedParameter[];
  tokens: ServiceToken[];
  warnings: string[];
}

/** A Kubernetes object has no top-level `Resources`. */
export function isTemplate(text: string): boolean {
  if (!text.trimStart().startsWith('{')) return /^["']?Resources["']?\s*:/m.test(text);
  try {
    return Object.hasOwn(JSON.parse(text), 'Resources');
  } catch {
    return text.includes('"AWSTemplateFormatVersion"');
  }
}

/** `nested` has the parameters that were added to its nested stacks, by logical id. */
export function migrateTemplate(
  { name, text }: Input,
  { step, ...overrides }: MigrationOptions,
  nested: ReadonlyMap<string, AddedParameter[]>,
): Migrated {
  const source = text.replace(/\r\n?/g, '\n');
  const { warnings } = parseText(source, name);
  const document: Document = parseYamlDocument(source).document;
  const root = isMap(document.contents) ? document.contents : mapNode([]);
  const editor = new TemplateEditor(root);
  const registered = oldResourcesIn(editor, (body) => COUNTERPARTS.get(String(body.get('Type'))));
  const bodies = editor.entries().map(([, body]) => body);
  const tokens = judgeTokens(editor.entries(), overrides);
  const onLambdas = oldResourcesIn(editor, (body) => OLD_LAMBDAS.get(String(body.get('Type')))).filter(
    ({ logicalId }) => tokens.some(({ isOurs, logicalIds }) => !isOurs && logicalIds.includes(logicalId)),
  );
  const hasOld = registered.length + onLambdas.length > 0 || bodies.some(hasHttpProxy);
  if (step === 'retain') [...registered, ...onLambdas].forEach(retain);
  else {
    rewrite(document, editor, step ? [...registered, ...onLambdas] : registered, step === 'adopt');
    for (const [logicalId, body] of editor.entries()) if (hasHttpProxy(body)) rewriteHttpProxy(editor, logicalId, body);
  }
  for (const [logicalId, parameters] of nested) passDown(editor, logicalId, parameters);
  if (!step && onLambdas.length > 0) editor.warn(stillOnLambdas(onLambdas));

  const isJson = root.flow === true;
  root.flow = false;
  const output = isJson ? asJson(writeYaml(document), name) : writeYaml(document);
  return {
    output,
    isConcerned: hasOld || editor.addedParameters.length > 0,
    addedParameters: editor.addedParameters,
    tokens,
    warnings: [...new Set([...warnings, ...editor.warnings]), ...adviceOnSize(output)],
  };
}

function passDown(editor: TemplateEditor, logicalId: string, parameters: AddedParameter[]): void {
  const body = editor.resources.get(logicalId);
  for (const { name, wanted, description, fallback } of parameters) {
    const own = editor.parameter(wanted, description, fallback);
    const properties = isMap(body) && body.get('Properties');
    const passed = isPlainMap(properties) && mapUnder(properties, 'Parameters');
    if (isPlainMap(passed)) passed.set(new Scalar(name), refNode(own));
    else editor.warn(`${logicalId}: a loop or a function writes its Parameters. Add ${name}: !Ref ${own} to them`);
  }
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
