import { isJsonObject, type Json } from '../../lambdas/contract/json.ts';
import type { Workload } from './conversion.ts';
import { escapeUnsafe } from './manifest-form.ts';

export const CDK_NAMES = ['Construct', 'KubeManifest', 'IKubeProvider', 'KubeManifestProps'];
const INDENT = '  ';

/** A construct. The library sends its objects as JSON text, so no form of them is lossy. */
export function toCdk({ name, namespace, source }: Workload): string {
  const isInline = 'objects' in source;
  const needsUrl = !isInline && !source.url;
  const given = { namespace, ...(isInline ? { manifest: source.text ?? source.objects } : source) };
  const lines = Object.entries(given).flatMap(([key, value]) =>
    value === undefined ? [] : [`${INDENT.repeat(3)}${key}: ${literal(value, 3)},`],
  );
  const urlProp = '  /** The s3:// or https:// URL of the manifest. */\n  readonly url: string;\n';
  return `import { type IKubeProvider, KubeManifest } from 'cfn-kube';
import { Construct } from 'constructs';

export interface ${name}Props {
  readonly provider: IKubeProvider;
${needsUrl ? urlProp : ''}}

export class ${name} extends Construct {
  readonly manifest: KubeManifest;

  constructor(scope: Construct, id: string, props: ${name}Props) {
    super(scope, id);
    this.manifest = new KubeManifest(this, 'Manifest', {
${['      provider: props.provider,', ...(needsUrl ? ['      url: props.url,'] : []), ...lines].join('\n')}
    });
  }
}
`;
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
