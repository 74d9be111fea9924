import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { corpusFile, corpusTest } from '../../support/corpus.ts';
import { CLI, convert, fixture } from './run-convert.ts';

const folder = mkdtempSync(join(tmpdir(), 'cfn-kube-converted-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function runsUnderTry(file) {
  const converted = join(folder, basename(file));
  writeFileSync(converted, convert([file]).stdout);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [CLI, 'try', converted]);
  expect(stdout + stderr).toMatch(/CREATE_COMPLETE.*DELETE_COMPLETE/s);
}

test('a converted manifest runs under try with no flags', () => runsUnderTry(fixture('awkward.yaml')));

corpusTest('so do real manifests', () =>
  Promise.all(['ingress-nginx-aws.yaml', 'online-boutique.yaml'].map(corpusFile).map(runsUnderTry)),
);
