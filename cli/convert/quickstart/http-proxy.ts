// `HttpProxy` made the old Lambda write a ConfigMap, and give it to aws-node and kube-proxy. Here that is three resources.
import { isMap, isNode, isSeq, parseDocument, Scalar, type YAMLMap } from 'yaml';
import type { TemplateEditor } from './editor.ts';
import { argumentOf, listNode, mapNode, mapUnder, tagged } from './nodes.ts';

const CONFIG_MAP = 'proxy-environment-variables';
const DAEMON_SETS = { AwsNode: 'aws-node', KubeProxy: 'kube-proxy' };
const ACCESS = ['ServiceToken', 'KubeConfigPath', 'KubeConfigKmsContext', 'KubeContext', 'ClusterName', 'RoleArn'];
const NEVER_PROXIED = 'localhost,127.0.0.1,169.254.169.254,.internal';
const PRIVATE_RANGES = '10.0.0.0/8,172.16.0.0/12,192.168.0.0/16';

export function hasHttpProxy(body: YAMLMap): boolean {
  return body.get('Type') === 'Custom::KubeManifest' && body.hasIn(['Properties', 'HttpProxy']);
}

/** A resource that did nothing else becomes the ConfigMap, and keeps its logical id. */
export function rewriteHttpProxy(editor: TemplateEditor, logicalId: string, body: YAMLMap): void {
  const properties = mapUnder(body, 'Properties');
  const [proxy, condition] = proxyAndCondition(editor, logicalId, body);
  properties.delete('HttpProxy');
  properties.delete('VpcId');
  const resource = (type: string, after: unknown, own: [string, unknown][]): YAMLMap => {
    const access = ACCESS.filter((name) => properties.has(name)).map((name): [string, unknown] => [
      name,
      copyOf(properties.get(name, true)),
    ]);
    const entries: [string, unknown][] = [
      ['Type', type],
      ['Condition', condition],
      ['DependsOn', after],
      ['DeletionPolicy', copyOf(body.get('DeletionPolicy', true))],
      ['Properties', mapNode([...access, ['Namespace', 'kube-system'], ...own])],
    ];
    return mapNode(entries.filter(([, value]) => value !== undefined));
  };

  const ranges = editor.parameter(
    'NoProxyCidrs',
    "The address ranges of the VPC and of the cluster's Services, separated by commas. They bypass the proxy.",
    PRIVATE_RANGES,
  );
  const manifest = nodeOf(`apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${CONFIG_MAP}}`);
  const data = mapUnder(manifest, 'data');
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY']) data.set(name, copyOf(proxy));
  data.set('NO_PROXY', tagged('!Sub', new Scalar(`${NEVER_PROXIED},\${${ranges}}`)));
  // The old Lambda never removed the ConfigMap, and every node group's stack wrote the same one.
  const configMap = resource('Custom::KubeManifest', copyOf(body.get('DependsOn', true)), [
    ['Adopt', 'true'],
    ['Manifest', manifest],
  ]);

  const doesMore = ['Manifest', 'Url', 'Users'].some((name) => properties.has(name));
  const configMapId = doesMore ? editor.add(`${logicalId}Proxy`, configMap, logicalId) : logicalId;
  if (!doesMore) body.items = [...configMap.items, ...body.items.filter(({ key }) => !configMap.has(String(key)))];
  const patchIds = Object.entries(DAEMON_SETS).map(([suffix, name]) => {
    const container = `{name: ${name}, envFrom: [{configMapRef: {name: ${CONFIG_MAP}}}]}`;
    const patch = nodeOf(`spec:\n  template:\n    spec:\n      containers:\n        - ${container}`);
    const own: [string, unknown][] = [
      ['Name', `daemonset/${name}`],
      ['Patch', patch],
    ];
    return editor.add(logicalId + suffix, resource('Custom::KubePatch', configMapId, own), configMapId);
  });
  // What waited for the proxy must wait for the patches. A resource that may not exist cannot be waited for.
  if (condition === body.get('Condition')) waitForToo(editor.resources, logicalId, patchIds, configMapId);
  editor.warn(
    `${logicalId}: HttpProxy became a ConfigMap and two patches. The old Lambda looked up which addresses bypass the ` +
      `proxy. Now the parameter ${ranges} says so, and its default is every private range`,
  );
}

/** `!If [Condition, proxy, !Ref AWS::NoValue]` sets a proxy only under that condition. */
function proxyAndCondition(editor: TemplateEditor, logicalId: string, body: YAMLMap): [unknown, unknown] {
  const [proxy, own] = [body.getIn(['Properties', 'HttpProxy'], true), body.get('Condition')];
  const choice = argumentOf(proxy, 'If');
  const [name, ...branches] = isSeq(choice) ? choice.items : [];
  const absent = branches.findIndex((branch) => String(argumentOf(branch, 'Ref')) === 'AWS::NoValue');
  if (absent < 0) return [proxy, own];
  const holds = (condition: unknown): unknown => tagged('!Condition', new Scalar(String(condition)));
  if (absent === 1 && !own) return [branches[0], String(name)];
  const chosen = absent === 1 ? holds(name) : tagged('!Not', listNode([holds(name)]));
  const id = `${logicalId}HasProxy`;
  editor.section('Conditions').set(id, own ? tagged('!And', listNode([holds(own), chosen])) : chosen);
  return [branches[1 - absent], id];
}

function waitForToo(resources: YAMLMap, logicalId: string, patchIds: string[], configMapId: string): void {
  for (const { key, value: body } of resources.items) {
    if (!isMap(body) || [configMapId, ...patchIds].includes(String(key))) continue;
    const given = body.get('DependsOn', true);
    const names = isSeq(given) ? given.items : [given];
    if (!names.some((name) => String(name) === logicalId)) continue;
    body.set('DependsOn', listNode([...names, ...patchIds.map((id) => new Scalar(id))]));
  }
}

function nodeOf(yaml: string): YAMLMap {
  return parseDocument(yaml, { schema: 'failsafe' }).contents as YAMLMap;
}

function copyOf(node: unknown): unknown {
  return isNode(node) ? node.clone() : node;
}
