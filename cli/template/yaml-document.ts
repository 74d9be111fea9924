// A template's YAML as a syntax tree, with every scalar as it was written.
import { Composer, type Document, Lexer, LineCounter, Parser, parseDocument } from 'yaml';

const OPTIONS = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false } as const;

type Scan = (this: { indentNext: number }) => Generator<string, unknown>;

export function parseYamlDocument(text: string): { document: Document.Parsed; lineCounter: LineCounter } {
  const lineCounter = new LineCounter();
  const strict = parseDocument(text, { ...OPTIONS, lineCounter });
  if (strict.errors.length === 0) return { document: strict, lineCounter };
  // The strict reading stays the one to report: it finds a missing quote where it is missing, and not at the next one.
  const parser = Object.assign(new Parser(), { lexer: lenientLexer() }) as unknown as Parser;
  const [lenient, second] = new Composer(OPTIONS).compose(parser.parse(text), true, text.length);
  return { document: lenient?.errors.length === 0 && !second ? lenient : strict, lineCounter };
}

/**
 * CloudFormation lets what is between quotes or brackets go on at any indentation, which YAML 1.2 does not. The library
 * has no option for that, so its lexer's private minimum is lifted while it reads those.
 */
function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const scans = lexer as unknown as Record<'parseQuotedScalar' | 'parseFlowCollection', Scan>;
  for (const name of ['parseQuotedScalar', 'parseFlowCollection'] as const) {
    const scan = scans[name];
    scans[name] = function* () {
      const { indentNext } = this;
      this.indentNext = 0;
      const next = yield* scan.call(this);
      this.indentNext = indentNext;
      return next;
    };
  }
  return lexer;
}
