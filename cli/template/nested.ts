// Finds the local file that a nested stack's TemplateURL stands for.
import { dirname, isAbsolute, join } from 'node:path';
import { isJsonObject, type JsonObject } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { packageRoot } from '../package-root.ts';
import { findAsset } from './assets.ts';
import { isFile } from './files.ts';
import type { ResourceDefinition, Template } from './template.ts';

export const NESTED_STACK = 'AWS::CloudFormation::Stack';
export const DEEPEST_NESTED_STACK = 10;

/**
 * A path is taken from the parent's folder. Of a URL, the longest tail that exists there, or one folder up.
 * Our own provider is found in the package.
 */
export function findNestedTemplate(
  parent: Template,
  { body, properties }: ResourceDefinition,
  url: string,
): string | undefined {
  const folder = dirname(parent.source.name);
  const cdkAsset = isJsonObject(body.Metadata) ? body.Metadata['aws:asset:path'] : undefined;
  const candidates = typeof cdkAsset === 'string' ? [join(folder, cdkAsset)] : [];
  const asset = findAsset(folder, url);
  if (asset) candidates.push(asset.path);
  if (/^(https?|s3):\/\//.test(url)) {
    const parts = url.replace(/\?.*/, '').split('/').slice(3).slice(-20);
    const tails = parts.map((_, start) => parts.slice(start).join('/'));
    candidates.push(...tails.flatMap((tail) => [join(folder, tail), join(folder, '..', tail)]));
  } else candidates.push(isAbsolute(url) ? url : join(folder, url));
  // Others may have a template of that name, but it would not be told where our functions' code is.
  if (url.endsWith('/provider.yaml') && isJsonObject(properties.Parameters) && 'CodeBucket' in properties.Parameters) {
    candidates.push(join(packageRoot(), 'templates', 'provider.yaml'));
  }
  return candidates.find(isFile);
}

export function nestedParameters({ Parameters }: JsonObject): Map<string, string> {
  const entries = Object.entries(isJsonObject(Parameters) ? Parameters : {});
  const wrong = entries.find(([, value]) => typeof value !== 'string');
  if (wrong) throw new Failure(`Parameters.${wrong[0]} must be text. Pass a list through Fn::Join`);
  return new Map(entries as [string, string][]);
}

export function noNestedTemplate(parent: Template, url: string): string {
  return `No local file matches TemplateURL ${url}. Put it beside ${parent.source.name}`;
}
