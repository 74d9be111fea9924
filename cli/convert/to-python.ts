import { type Child, childrenOf } from './children.ts';
import type { Workload } from './conversion.ts';
import { literal, type Syntax } from './literals.ts';
import { escapeUnsafe } from './manifest-form.ts';

/** What a class may not be called, besides what it imports. */
export const PYTHON_NAMES = ['True', 'False', 'None'];

const WORDS: Record<string, string> = { true: 'True', false: 'False', null: 'None' };

const PYTHON: Syntax = {
  indent: '    ',
  padding: '',
  key: quoted,
  quoted,
  scalar: (value) => WORDS[String(value)] ?? String(value),
  joined: (list) => `"\\n".join(${list})`,
};

/** The construct that `toCdk` writes, in Python. */
export function toPython(workload: Workload): string {
  const children = childrenOf(workload);
  const types = [...new Set(['IKubeProvider', ...children.map(({ type }) => type)])].sort();
  const asked = children.flatMap(({ asks }) =>
    asks ? `        # ${asks.description.replace(/\p{C}/gu, ' ')}\n        ${snakeCase(asks.name)}: str,\n` : [],
  );
  const statements = children.map(({ type, id, asks, props }) => {
    const given = Object.entries(props).map(([key, value]) => `${snakeCase(key)}=${literal(PYTHON, value ?? null, 3)}`);
    const lines = ['self', quoted(id), 'provider=provider', ...wiring(asks), ...given];
    return `        self.${snakeCase(id)} = ${type}(\n${lines.map((line) => `            ${line},\n`).join('')}        )\n`;
  });
  const order = children.flatMap(({ id, after }) =>
    after ? `        self.${snakeCase(id)}.node.add_dependency(self.${snakeCase(after)})\n` : [],
  );
  return `from cfn_kube import ${types.join(', ')}
from constructs import Construct


class ${workload.name}(Construct):
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        provider: IKubeProvider,
${asked.join('')}    ) -> None:
        super().__init__(scope, id)
${statements.join('')}${order.join('')}`;
}

function wiring(asks: Child['asks']): string[] {
  if (!asks) return [];
  if (asks.chart === undefined) return ['url=url'];
  const url = snakeCase(asks.name);
  const isArchive = `".tgz" in ${url}`;
  return [`chart=${url} if ${isArchive} else ${quoted(asks.chart)}`, `repo_url=None if ${isArchive} else ${url}`];
}

/** Names that differ stay different. */
function snakeCase(name: string): string {
  return name.replace(/(?<!^)[A-Z]/g, '_$&').toLowerCase();
}

/** Python reads JSON's escapes as JSON does. */
function quoted(text: string): string {
  return escapeUnsafe(JSON.stringify(text));
}
