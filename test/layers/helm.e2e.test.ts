import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { unzipSync } from 'fflate';
import { LAYER_SHA256, zipHelm } from '../../layers/helm.ts';
import { toolchainBin } from '../../scripts/toolchain.mjs';

const layer = readFileSync(join(import.meta.dirname, '../../dist/layers/helm.zip'));

test('the built layer has the pinned bytes', () => {
  expect(hash('sha256', layer)).toBe(LAYER_SHA256);
});

test('it holds Helm and its notice, and nothing else', () => {
  const names = [];
  unzipSync(layer, { filter: ({ name }) => !names.push(name) });
  expect(names).toEqual(['helm/NOTICE', 'helm/helm']);
});

test('another Helm binary is refused', async () => {
  await expect(zipHelm(join(toolchainBin('checks'), 'helm'), '3.19.0')).rejects.toThrow('set HELM_SHA256');
});
