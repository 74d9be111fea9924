import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { CLI, convert, fixture } from './run-convert.ts';

const folder = mkdtempSync(join(tmpdir(), 'cfn-kube-converted-'));
afterAll(() => rmSync(folder, { recursive: true }));

const corpus = ['ingress-nginx-aws.yaml', 'online-boutique.yaml'].map((name) => resolve('../shared/corpus', name));
const files = corpus.every(existsSync) ? corpus : [fixture('awkward.yaml')];

test.concurrent.each(files.map((file) => [basename(file), file]))(
  '%s, converted, runs under try with no flags',
  async (name, file) => {
    writeFileSync(join(folder, name), convert([file]).stdout);
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [CLI, 'try', join(folder, name)]);
    expect(stdout + stderr).toMatch(/CREATE_COMPLETE.*DELETE_COMPLETE/s);
  },
);
