import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { describeChartUrl, type Manifest, type Release, type Workload } from './conversion.ts';
import { escapeUnsafe } from './manifest-form.ts';

export const CDK_NAMES = ['Construct', 'KubeManifest', 'HelmRelease', 'IKubeProvider', 'KubeManifestProps'];
const INDENT = '  ';

/** One construct of ours inside the one that is written. */
interface Child {
  type: 'KubeManifest' | 'HelmRelease';
  id: string;
  /** Lines of code, which come before `props`. */
  wiring: string[];
  props: JsonObject;
  /** A prop that whoever uses the construct must give. */
  asks?: { name: string; description: string };
}

/** A construct. The library sends its objects as JSON text, so no form of them is lossy. */
export function toCdk({ name, namespace, adopt, manifests, releases }: Workload): string {
  const children = [...manifests.map((manifest) => manifestChild(manifest, namespace)), ...releases.map(releaseChild)];
  const types = [...new Set(['type IKubeProvider', ...children.map(({ type }) => type)])];
  const asked = children.flatMap(({ asks }) =>
    asks ? `  /** ${asks.description.replaceAll('*/', '* /')} */\n  readonly ${asks.name}: string;\n` : [],
  );
  const statements = children.map(({ type, id, wiring, props }) => {
    const given = Object.entries({ adopt, ...props }).flatMap(([key, value]) =>
      value === undefined ? [] : `${key}: ${literal(value, 3)}`,
    );
    const lines = ['provider: props.provider', ...wiring, ...given].map((line) => `${INDENT.repeat(3)}${line},\n`);
    return `    this.${camelCase(id)} = new ${type}(this, '${id}', {\n${lines.join('')}    });\n`;
  });
  const [first, ...later] = children.slice(0, manifests.length).map(({ id }) => `this.${camelCase(id)}`);
  return `import { ${types.join(', ')} } from 'cfn-kube';
import { Construct } from 'constructs';

export interface ${name}Props {
  readonly provider: IKubeProvider;
${asked.join('')}}

export class ${name} extends Construct {
${children.map(({ id, type }) => `  readonly ${camelCase(id)}: ${type};\n`).join('')}
  constructor(scope: Construct, id: string, props: ${name}Props) {
    super(scope, id);
${statements.join('')}${later.map((field) => `    ${field}.node.addDependency(${first});\n`).join('')}  }
}
`;
}

function manifestChild({ suffix, source, ignoreFields, wait }: Manifest, namespace: string | undefined): Child {
  const isInline = 'objects' in source;
  const needsUrl = !isInline && !source.url;
  return {
    type: 'KubeManifest',
    id: `Manifest${suffix}`,
    wiring: needsUrl ? ['url: props.url'] : [],
    props: { namespace, ignoreFields, wait, ...(isInline ? { manifest: source.text ?? source.objects } : source) },
    asks: needsUrl ? { name: 'url', description: 'The s3:// or https:// URL of the manifest.' } : undefined,
  };
}

function releaseChild(release: Release): Child {
  const { id, name, namespace, chart, version, values, wait } = release;
  const prop = `${camelCase(id)}ChartUrl`;
  const url = `props.${prop}`;
  return {
    type: 'HelmRelease',
    id: `${id}Release`,
    wiring: [`...(${url}.includes('.tgz') ? { chart: ${url} } : { chart: ${quoted(chart)}, repoUrl: ${url} })`],
    props: { releaseName: name, namespace, version, wait, values: Object.keys(values).length > 0 ? values : undefined },
    asks: { name: prop, description: describeChartUrl(release) },
  };
}

function camelCase(id: string): string {
  return id.charAt(0).toLowerCase() + id.slice(1);
}

function literal(value: Json, depth: number): string {
  if (typeof value === 'string') return stringLiteral(value, depth);
  if (typeof value === 'bigint') return `BigInt('${value}')`;
  if (Array.isArray(value)) {
    return bracketed(
      '[]',
      value.map((item) => literal(item, depth + 1)),
      depth,
    );
  }
  if (!isJsonObject(value)) return String(value);
  const fields = Object.entries(value).map(([key, item]) => `${keyLiteral(key)}: ${literal(item ?? null, depth + 1)}`);
  return bracketed('{}', fields, depth);
}

function bracketed([open, close]: '[]' | '{}', items: string[], depth: number): string {
  const oneLine = items.join(', ');
  if (oneLine.length <= 60 && !oneLine.includes('\n')) {
    return open === '{' && oneLine ? `{ ${oneLine} }` : `${open}${oneLine}${close}`;
  }
  const lines = items.map((item) => `${INDENT.repeat(depth + 1)}${item},\n`);
  return `${open}\n${lines.join('')}${INDENT.repeat(depth)}${close}`;
}

/** A file reads best line by line, and then no formatter or line ending can change it. */
function stringLiteral(text: string, depth: number): string {
  const lines = text.split('\n');
  return lines.length > 2 ? `${bracketed('[]', lines.map(quoted), depth)}.join('\\n')` : quoted(text);
}

function keyLiteral(key: string): string {
  // Written plainly, this one would set the prototype.
  if (key === '__proto__') return `[${quoted(key)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : quoted(key);
}

function quoted(text: string): string {
  const inside = escapeUnsafe(JSON.stringify(text)).slice(1, -1);
  return `'${inside.replace(/\\.|'/g, (match) => ({ '\\"': '"', "'": "\\'" })[match] ?? match)}'`;
}
