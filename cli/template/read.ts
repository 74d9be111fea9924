import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { MIB } from '../../lambdas/contract/limits.ts';
import { decodeText } from '../../lambdas/kube/parsing/text.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { checkTemplate } from './check.ts';
import { cannotRead } from './files.ts';
import { parseText } from './parse.ts';
import { type Template, templateOf } from './template.ts';

export async function readTemplate(path: string): Promise<Template> {
  // UTF-16 takes two bytes a character. Whatever is longer than that is over the limit in any encoding.
  const bytes = await buffer(createReadStream(path, { end: 2 * MIB + 2 })).catch((error) => {
    throw cannotRead(path, error);
  });
  if (bytes.length > 2 * MIB + 2) throw tooLarge(path);
  return parseTemplate(decodeText(bytes, path), path);
}

/** Refuses what CloudFormation refuses before it starts on a stack. `name` is for messages, and finds nested templates. */
export function parseTemplate(text: string, name: string): Template {
  if (Buffer.byteLength(text) > MIB) throw tooLarge(name);
  const template = templateOf(text, parseText(text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'), name));
  checkTemplate(template);
  return template;
}

function tooLarge(name: string): Failure {
  return new Failure(
    `${name} is over CloudFormation's limit of 1 MB. Move large manifests to S3 and name them with Url`,
  );
}
