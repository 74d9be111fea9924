import { Document, Scalar, visit } from 'yaml';

/** The library leaves these plain, and the reader in cfn-lint and the AWS CLI then refuses the whole template. */
const NEEDS_QUOTES = /^(=|<<)$|^(?=[^\n]*$)[^\t]*\t/;

/** Text is quoted wherever YAML 1.1, which CloudFormation reads, or YAML 1.2 would take it for something else. */
export function yamlDocument(value: unknown): Document {
  const document = new Document(value, {
    version: '1.1',
    compat: 'core',
    aliasDuplicateObjects: false,
    merge: false,
    customTags: (tags) => tags.filter((tag) => typeof tag === 'string' || !tag.tag.endsWith(':merge')),
  });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'string' && NEEDS_QUOTES.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document;
}

export function writeYaml(document: Document): string {
  return document.toString({ lineWidth: 0, blockQuote: true, flowCollectionPadding: false, directives: false });
}
