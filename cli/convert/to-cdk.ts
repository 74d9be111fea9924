import { type Child, camelCase, childrenOf } from './children.ts';
import type { Workload } from './conversion.ts';
import { literal, type Syntax } from './literals.ts';
import { escapeUnsafe } from './manifest-form.ts';

export const CDK_NAMES = ['Construct', 'KubeManifest', 'HelmRelease', 'IKubeProvider', 'KubeManifestProps'];

const TYPESCRIPT: Syntax = {
  indent: '  ',
  padding: ' ',
  key: keyLiteral,
  quoted,
  scalar: (value) => (typeof value === 'bigint' ? `BigInt('${value}')` : String(value)),
  joined: (list) => `${list}.join('\\n')`,
};

/** A construct. The library sends its objects as JSON text, so no form of them is lossy. */
export function toCdk(workload: Workload): string {
  const { name } = workload;
  const children = childrenOf(workload);
  const types = [...new Set(['type IKubeProvider', ...children.map(({ type }) => type)])];
  const asked = children.flatMap(({ asks }) =>
    asks ? `  /** ${asks.description.replaceAll('*/', '* /')} */\n  readonly ${asks.name}: string;\n` : [],
  );
  const statements = children.map(({ type, id, asks, props }) => {
    const given = Object.entries(props).map(([key, value]) => `${key}: ${literal(TYPESCRIPT, value ?? null, 3)}`);
    const lines = ['provider: props.provider', ...wiring(asks), ...given].map((line) => `      ${line},\n`);
    return `    this.${camelCase(id)} = new ${type}(this, '${id}', {\n${lines.join('')}    });\n`;
  });
  const order = children.flatMap(({ id, after }) =>
    after ? `    this.${camelCase(id)}.node.addDependency(this.${camelCase(after)});\n` : [],
  );
  return `import { ${types.join(', ')} } from 'cfn-kube';
import { Construct } from 'constructs';

export interface ${name}Props {
  readonly provider: IKubeProvider;
${asked.join('')}}

export class ${name} extends Construct {
${children.map(({ id, type }) => `  readonly ${camelCase(id)}: ${type};\n`).join('')}
  constructor(scope: Construct, id: string, props: ${name}Props) {
    super(scope, id);
${statements.join('')}${order.join('')}  }
}
`;
}

function wiring(asks: Child['asks']): string[] {
  if (!asks) return [];
  const url = `props.${asks.name}`;
  if (asks.chart === undefined) return [`url: ${url}`];
  return [`...(${url}.includes('.tgz') ? { chart: ${url} } : { chart: ${quoted(asks.chart)}, repoUrl: ${url} })`];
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
