import { Document } from 'yaml';

/** Text is quoted wherever YAML 1.1, which CloudFormation reads, or YAML 1.2 would take it for something else. */
export function yamlDocument(value: unknown): Document {
  return new Document(value, { version: '1.1', compat: 'core', aliasDuplicateObjects: false });
}

export function writeYaml(document: Document): string {
  return document.toString({ lineWidth: 0, blockQuote: true, flowCollectionPadding: false, directives: false });
}
