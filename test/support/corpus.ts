// Real public manifests and statuses. They are no part of the project, and are read from a folder beside the checkout.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { test } from '@jest/globals';

const FOLDER = '../shared/corpus';

export const corpusFile = (name) => resolve(FOLDER, name);

/** A test that needs the corpus. Without it the test is skipped, and says so, since Jest would only count it. */
export function corpusTest(name, ...rest) {
  if (existsSync(FOLDER)) return test(name, ...rest);
  process.stderr.write(`Skipped, because ${FOLDER} is absent: ${name}\n`);
  test.skip(name, ...rest);
}
