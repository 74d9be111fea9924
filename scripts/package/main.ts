// Writes out/js, out/python, out/java and out/go from dist/. Name languages for only those: `npm run package -- python`.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Assembly } from '@jsii/spec';
import manifest from '../../package.json' with { type: 'json' };
import { compileAssembly, linkPeers } from './assembly.ts';
import { buildWheel } from './python.ts';
import { type Language, namedLanguages, ROOT, run, withScratch } from './run.ts';

const OUT = join(ROOT, 'out');

/** What each language needs after jsii-pacmak has written its code. Without such a step, jsii-pacmak also builds it. */
const BUILDERS: Partial<Record<Language, (source: string, out: string, assembly: Assembly) => void>> = {
  python: buildWheel,
  go: buildGoModule,
};

/** The npm package, unpacked. Every other package carries it whole. */
function stagePackage(folder: string, assembly: Assembly): void {
  linkPeers(folder);
  for (const path of [...manifest.files.filter((name) => name !== '.jsii'), 'README.md', 'LICENSE']) {
    cpSync(join(ROOT, path), join(folder, path), { recursive: true });
  }
  const published = { ...manifest, scripts: undefined, devDependencies: undefined };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(published, null, 2));
  writeFileSync(join(folder, '.jsii'), JSON.stringify(assembly));
}

/** Go has no version ranges. The module asks for the CDK that the example app is checked with. */
function buildGoModule(source: string, out: string): void {
  const { moduleName, packageName } = manifest.jsii.targets.go;
  const module = join(out, packageName);
  cpSync(source, out, { recursive: true });
  const example = readFileSync(join(ROOT, 'examples/go/go.mod'), 'utf8');
  const required = [...example.matchAll(/^\t(github\.com\/aws\/\S+) (\S+)$/gm)];
  rmSync(join(module, 'go.mod'));
  run(module, 'go', 'mod', 'init', `${moduleName}/${packageName}`);
  const language = /^go (\S+)$/m.exec(example)?.[1];
  run(module, 'go', 'mod', 'edit', `-go=${language}`, ...required.map(([, path, at]) => `-require=${path}@${at}`));
  run(module, 'go', 'mod', 'tidy');
}

withScratch((work) => {
  const languages = namedLanguages();
  const assembly = compileAssembly(join(work, 'compile'));
  const staged = join(work, 'package');
  stagePackage(staged, assembly);
  for (const language of languages) {
    const [out, finish] = [join(OUT, language), BUILDERS[language]];
    rmSync(out, { recursive: true, force: true });
    const flags = finish ? ['--code-only', `--outdir=${work}`] : [`--outdir=${OUT}`];
    run(staged, 'jsii-pacmak', '--no-npmignore', '--no-fingerprint', `--target=${language}`, ...flags);
    finish?.(join(work, language), out, assembly);
    console.log(`Wrote out/${language}`);
  }
});
