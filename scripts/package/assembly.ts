// Compiles the constructs with jsii, for the assembly that describes them to other languages. The JavaScript that jsii
// writes is not used: every language runs the bundle in dist/cdk, which is the one that the tests cover.
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Assembly, Property, TypeReference } from '@jsii/spec';
import manifest from '../../package.json' with { type: 'json' };
import { ROOT, run, withScratch } from './run.ts';

const CLUSTER = `${manifest.name}.IKubeCluster`;
const ANY = { primitive: 'any' } as TypeReference;

const TSCONFIG = {
  include: ['cdk/index.ts'],
  compilerOptions: {
    target: 'es2022',
    lib: ['es2024'],
    module: 'nodenext',
    types: [],
    strict: true,
    declaration: true,
    rewriteRelativeImportExtensions: true,
    preserveSymlinks: true,
    // `npm run typecheck` does that, against the newest CDK. The source guards its uses of what the oldest lacks.
    noCheck: true,
    skipLibCheck: true,
    rootDir: '.',
    outDir: 'dist/cdk/types',
  },
};

/**
 * The generated classes repeat what they inherit, so a package needs at least the versions that it was made from: the oldest
 * aws-cdk-lib that we support, and the constructs that is installed beside it.
 */
const PEERS = { ...manifest.peerDependencies, constructs: manifest.devDependencies.constructs };

export function linkPeers(folder: string): void {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules/aws-cdk-lib-oldest'), join(folder, 'node_modules/aws-cdk-lib'));
  symlinkSync(join(ROOT, 'node_modules/constructs'), join(folder, 'node_modules/constructs'));
}

/** `folder` is for scratch files. */
export function compileAssembly(folder: string): Assembly {
  linkPeers(folder);
  for (const source of ['cdk', 'lambdas', 'toolchain', 'README.md'])
    cpSync(join(ROOT, source), join(folder, source), { recursive: true });
  const oldest = Object.entries(PEERS).map(([name, range]) => [name, range.slice(1)]);
  // Without `bin`, since the wheel gets a launcher of our own.
  const project = { ...manifest, bin: undefined, peerDependencies: PEERS, devDependencies: Object.fromEntries(oldest) };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(project));
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(TSCONFIG));
  const config = ['--tsconfig=tsconfig.json', '--validate-tsconfig=minimal'];
  run(folder, 'jsii', ...config, '--fail-on-warnings', '--silence-warnings=reserved-word');

  const assembly: Assembly = JSON.parse(readFileSync(join(folder, '.jsii'), 'utf8'));
  delete assembly.types?.[CLUSTER];
  for (const type of Object.values(assembly.types ?? {})) {
    for (const property of ('properties' in type && type.properties) || []) property.type = forOtherLanguages(property);
  }
  return assembly;
}

/** Two of TypeScript's types would mean something narrower there. */
function forOtherLanguages({ type }: Property): TypeReference {
  // Only TypeScript lets another module's cluster fit our interface. The provider checks what it gets.
  if ('fqn' in type && type.fqn === CLUSTER) return { fqn: 'constructs.IConstruct' };
  // `object` is jsii's `json`, which garbles a token, a JsonNull or a cdk8s chart inside it. `any` does not.
  if (isJson(type)) return { collection: { kind: 'map', elementtype: ANY } } as TypeReference;
  return 'union' in type && type.union.types.some(isJson) ? ANY : type;
}

function isJson(type: TypeReference): boolean {
  return 'primitive' in type && type.primitive === 'json';
}

// Run alone, it only checks that jsii takes the constructs.
if (import.meta.main) withScratch(compileAssembly);
