// JSON text to a template's tree. The YAML library reads JSON too, but takes a second for one large CDK template.
import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import { messageOf } from '../../lambdas/runtime/errors.ts';
import type { TreeBuilder } from './tree-builder.ts';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]\n]|[^\s"{}[\],:]+/g;

export function parseJsonTree(text: string, tree: TreeBuilder): Json {
  checkSyntax(text, tree);
  const tokens = new RegExp(TOKEN);
  let line = 1;
  const next = (): string => {
    for (; ; line++) {
      const token = tokens.exec(text)?.[0] ?? '';
      if (token !== '\n') return token;
    }
  };
  const read = (token: string, depth: number, under?: string): Json => {
    tree.checkDepth(depth, line);
    if (token === '[') {
      const items: Json[] = [];
      for (let item = next(); item !== ']'; item = next()) items.push(read(item, depth + 1));
      return items;
    }
    if (token !== '{') return token.startsWith('"') ? JSON.parse(token) : tree.plain(token, line, under);
    const object: JsonObject = {};
    for (let key = next(); key !== '}'; key = next()) {
      const [name, keyLine] = [JSON.parse(key), line];
      tree.set(object, name, read(next(), depth + 1, name), keyLine);
    }
    return object;
  };
  return read(next(), 0);
}

function checkSyntax(text: string, tree: TreeBuilder): void {
  try {
    JSON.parse(text);
  } catch (error) {
    const message = messageOf(error);
    const [problem = ''] = message.split(/ in JSON| at position|, (?:\.\.\.)?"/);
    tree.fail(text.slice(0, offsetOf(text, message)).split('\n').length, `not valid JSON: ${problem}`);
  }
}

/** V8 gives a position, or else quotes the ten characters before the fault and those after it. */
function offsetOf(text: string, message: string): number {
  if (message.includes('end of JSON')) return text.trimEnd().length;
  const position = /at position (\d+)/.exec(message)?.[1];
  const excerpt = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message)?.[1];
  return position ? Number(position) : excerpt ? text.indexOf(excerpt) + 10 : 0;
}
