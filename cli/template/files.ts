import { readFileSync, statSync } from 'node:fs';
import * as z from 'zod/mini';
import { decodeText } from '../../lambdas/kube/parsing/text.ts';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';

const FILE_PROBLEMS: Record<string, string> = { ENOENT: 'no such file', EISDIR: 'it is a folder' };

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function cannotRead(path: string, error: unknown): Failure {
  const { code = '' } = error as NodeJS.ErrnoException;
  return new Failure(`Cannot read ${path}: ${FILE_PROBLEMS[code] ?? messageOf(error)}`);
}

export function readText(path: string): string {
  try {
    return decodeText(readFileSync(path), path);
  } catch (error) {
    throw error instanceof Failure ? error : cannotRead(path, error);
  }
}

/** For a file that the CDK wrote. */
export function readJson<T>(path: string, schema: z.ZodMiniType<T>): T {
  const text = readText(path);
  try {
    return z.parse(schema, JSON.parse(text));
  } catch {
    throw new Failure(`${path} is not as the CDK writes it. Run "cdk synth" again`);
  }
}
