// Installs each example app from what `npm run package` wrote, outside the checkout, and holds its resources to those of
// the TypeScript app. Name languages for only those: `npm run check-packages -- python`.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toolchainBin } from '../toolchain.mjs';
import { type Language, namedLanguages, ROOT, run, withScratch } from './run.ts';

/** Each installs and runs the app in `folder`, which writes `cdk.out` there. */
const APPS: Record<Language, { example: string; synthesize(folder: string, out: string): void }> = {
  js: {
    example: 'typescript',
    synthesize(folder, out) {
      run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', onlyFileIn(out));
      const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')];
      run(folder, 'tsc', '--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', ...types, 'app.ts');
      run(folder, 'node', 'app.ts');
    },
  },
  python: {
    example: 'python',
    synthesize(folder, out) {
      run(folder, join(toolchainBin('python'), 'python'), '-m', 'venv', '.venv');
      run(folder, '.venv/bin/pip', 'install', '--no-compile', '--requirement', 'requirements.txt', onlyFileIn(out));
      run(folder, '.venv/bin/python', 'app.py');
      run(folder, '.venv/bin/cfn-kube', 'try', 'cdk.out');
      cpSync(join(ROOT, 'test/packages'), folder, { recursive: true });
      run(folder, '.venv/bin/python', '-m', 'unittest', 'test_wheel');
    },
  },
  java: {
    example: 'java',
    synthesize(folder) {
      // A repository of its own, since Maven would keep an earlier build of the same version.
      run(folder, 'mvn', '--batch-mode', '--quiet', '-Dmaven.repo.local=.m2', 'compile', 'exec:java');
    },
  },
  go: {
    example: 'go',
    synthesize(folder) {
      run(folder, 'go', 'mod', 'tidy');
      run(folder, 'go', 'run', '.');
    },
  },
};

function onlyFileIn(folder: string): string {
  return join(folder, ...readdirSync(folder));
}

function resourcesOf(language: Language, work: string): object {
  const { example, synthesize } = APPS[language];
  const [folder, out] = [join('examples', example), join('out', language)];
  for (const path of [folder, out]) cpSync(join(ROOT, path), join(work, path), { recursive: true });
  synthesize(join(work, folder), join(work, out));
  const template = readFileSync(join(work, folder, 'cdk.out/Shop.template.json'), 'utf8');
  // The CDK's own nested stacks hold layers, of which each registry has its own latest version.
  return JSON.parse(template, (key, value) => (key === 'TemplateURL' ? undefined : value)).Resources;
}

withScratch((work) => {
  const languages = namedLanguages().filter((language) => language !== 'js');
  cpSync(join(ROOT, 'templates/examples/charts'), join(work, 'templates/examples/charts'), { recursive: true });
  const expected = resourcesOf('js', work);
  assert.match(JSON.stringify(expected), /Custom::HelmRelease.*greeting\\":null.*seed\\":9007199254740993\}/);
  console.log(`js: ${Object.keys(expected).length} resources`);
  for (const language of languages) {
    assert.deepEqual(resourcesOf(language, work), expected);
    console.log(`${language}: the same resources`);
  }
});
