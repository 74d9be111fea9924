import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseTemplate } from '../../../cli/template/read.ts';

export const CLI = fileURLToPath(new URL('../../../dist/cli/main.mjs', import.meta.url));
export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/** Runs the built command. */
export function convert(args, input?) {
  return spawnSync(process.execPath, [CLI, 'convert', ...args], { input, encoding: 'utf8', maxBuffer: 2 ** 26 });
}

/** The properties of a template's first resource, as CloudFormation reads them. */
export function propertiesIn(template) {
  return [...parseTemplate(template, 'converted.yaml').resources.values()][0].properties;
}
