import type { YAMLMap } from 'yaml';

/** What rewriting one resource may use. */
export interface Migration {
  properties: YAMLMap;
  parameters: YAMLMap;
  /** Adds a parameter once, and gives its name, which avoids those of the template. */
  parameter(name: string, description: string): string;
  warn(message: string): void;
}
