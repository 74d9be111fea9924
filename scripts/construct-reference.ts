// Writes docs/constructs.md from the doc comments in cdk/: `npm run generate`.
// The formatter gives every declaration one shape, so patterns are enough to read them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { table } from './markdown.ts';

const ROOT = join(import.meta.dirname, '..');
export const CONSTRUCTS_PAGE = join(ROOT, 'docs', 'constructs.md');

const INTRODUCTION = `<!-- Generated from cdk/ by \`npm run generate\`. Edit the doc comments, not this file. -->

# Construct reference

[Deploy with the CDK](cdk.md) shows these in use.`;
const COMMENT = String.raw`(?:/\*\*((?:(?!\*/).)*)\*/\s*)?`;
const DECLARATION = new RegExp(
  String.raw`${COMMENT}^export (class|interface|type) (\w+)(.*?)(?:^\}|^(?=\n))(?!\n? )`,
  'gms',
);
const MEMBER = new RegExp(
  String.raw`${COMMENT}^  (?:readonly (\w+\??): (.+?);$|((?:static )?(?!constructor)\w+\(.*?\)): (.+?)(?:;| \{)$)`,
  'gms',
);

interface Declaration {
  comment: string;
  keyword: string;
  name: string;
  rest: string;
}

export function renderConstructReference(): string {
  return `${[INTRODUCTION, ...exported().flatMap(section)].join('\n\n')}\n`;
}

/** The provider and each other class, followed by its props; then the other types. */
function exported(): Declaration[] {
  const read = (path: string): string => readFileSync(join(ROOT, 'cdk', path), 'utf8');
  const all = [...read('index.ts').matchAll(/\{(.*?)\} from '(.+?)'/gs)].flatMap(([, names = '', path = '']) =>
    [...`${read(path)}\n`.matchAll(DECLARATION)]
      .map(([, comment = '', keyword = '', name = '', rest = '']) => ({ comment, keyword, name, rest }))
      .filter(({ name }) => names.split(/\W+/).includes(name)),
  );
  const provider = all.filter(({ name }) => name === 'KubeProvider');
  const classes = [...provider, ...all.filter(({ keyword }) => keyword === 'class')];
  const withProps = classes.flatMap((each) => [each, ...all.filter(({ name }) => name === `${each.name}Props`)]);
  return [...new Set([...withProps, ...all])];
}

function section({ comment, keyword, name, rest }: Declaration): string[] {
  const [, base] = /^ extends (\w+Props)/.exec(rest) ?? [];
  const notes = [
    textOf(comment).meaning,
    base && `It also takes the [${base}](#${base.toLowerCase()}).`,
    keyword === 'type' && `It is \`${rest.replace(/^ = |;\s*$/g, '')}\`.`,
  ];
  const isProps = keyword === 'interface' && !/^I[A-Z]/.test(name);
  const rows = [...rest.matchAll(MEMBER)].map(([, doc = '', property, type, method, returns]) => {
    const { meaning, byDefault = property?.endsWith('?') ? '' : 'required' } = textOf(doc);
    const signature = property?.replace('?', '') ?? method?.replace(/: [\w.]+/g, '');
    return [`\`${signature}\``, `\`${type ?? returns}\``, ...(isProps ? [byDefault] : []), meaning];
  });
  const header = isProps ? ['Prop', 'Type', 'Default', 'Meaning'] : ['Member', 'Type', 'Meaning'];
  return [`## ${name}`, notes.filter(Boolean).join(' '), rows.length > 0 ? table(header, rows) : ''].filter(Boolean);
}

/** `@default - text` is prose, and `@default value` is code. */
function textOf(comment: string): { meaning: string; byDefault?: string } {
  const [meaning = '', value] = comment
    .replace(/\s*\n\s*\*? ?/g, ' ')
    .replace('@jsii ignore', '')
    .split('@default')
    .map((part) => part.trim());
  return { meaning, byDefault: value && (value.startsWith('- ') ? value.slice(2) : `\`${value}\``) };
}
