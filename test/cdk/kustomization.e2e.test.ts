// A kustomization as a source, for the construct and for `convert`, through the sandbox's kubectl.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { toolchainBin } from '../../scripts/toolchain.mjs';
import { CLI, propertiesIn } from '../cli/convert/run-convert.ts';

const TREE = join(import.meta.dirname, '../support/fixtures/kustomize');
const env = { PATH: toolchainBin('sandbox') };

// Jest's copy of the environment does not reach a child process by itself.
jest.unstable_mockModule('node:child_process', () => ({
  spawnSync: (program, args, options) => spawnSync(program, args, { ...options, env }),
}));
const { KubeAssertions, KubeManifest } = await import('../../cdk/index.ts');
const { newFolder, warningsIn, withImportedProvider } = await import('./support.ts');

afterEach(() => {
  env.PATH = toolchainBin('sandbox');
});

const PROD = [
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: expect.stringMatching(/^prod-settings-\w{10}$/) },
    data: { MODE: '0644' },
  },
  { apiVersion: 'v1', kind: 'Service', metadata: { name: 'prod-web' }, spec: { ports: [{ port: 80 }] } },
];

function folderWith(text, name = 'kustomization.yaml') {
  const folder = newFolder();
  writeFileSync(join(folder, name), text, { mode: 0o755 });
  return folder;
}

function construct(kustomization, props = {}) {
  const { stack, provider } = withImportedProvider();
  return new KubeManifest(stack, 'It', { provider, kustomization, ...props });
}

const convert = (...paths) => spawnSync(process.execPath, [CLI, 'convert', ...paths], { env, encoding: 'utf8' });

test('the construct holds what it renders', () => {
  const it = construct(join(TREE, 'prod'));
  expect(KubeAssertions.fromStack(it.node.scope).manifestOf(it)).toEqual(PROD);
  expect(warningsIn(it)).toEqual([]);
});

test('convert takes its folder or its file, and no folder above it', () => {
  const { stdout } = convert(join(TREE, 'prod/'), join(TREE, 'prod/kustomization.yaml'));
  expect(propertiesIn(stdout).Manifest).toEqual(PROD);
  expect(convert(TREE)).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('base is a kustomization'),
  });
});

test('kustomize is asked before kubectl', () => {
  const folder = folderWith('#!/bin/sh\necho "{apiVersion: v1, kind: Pod, metadata: {name: $1}}"', 'kustomize');
  env.PATH = `${folder}:${env.PATH}`;
  expect(propertiesIn(convert(join(TREE, 'prod')).stdout).Manifest).toMatchObject([{ metadata: { name: 'build' } }]);
});

test('a generated Secret is warned of', () => {
  const folder = folderWith('secretGenerator: [{name: db, literals: [password=a]}]');
  expect(warningsIn(construct(folder))).toEqual([expect.stringContaining("a Secret's data")]);
});

test('each failure names its cause', () => {
  expect(() => construct(folderWith('resources: [gone.yaml]'))).toThrow(/^Shop\/It: kubectl kustomize .*gone\.yaml/);
  expect(() => construct(folderWith('namePrefix: a'))).toThrow('renders no objects');
  expect(() => construct(TREE)).toThrow('a local folder with a kustomization.yaml');
  expect(() => construct(TREE, { url: 's3://a/b' })).toThrow('not both');
  env.PATH = TREE;
  expect(() => construct(join(TREE, 'prod'))).toThrow('neither kustomize nor kubectl');
});
