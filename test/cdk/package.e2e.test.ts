// The packed package, outside the checkout, with nothing beside it but its peer dependencies.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from '@jest/globals';
import { extract } from 'tar';
import { inspect, newFolder } from './support.ts';

const project = newFolder();
const installed = join(project, 'node_modules/cfn-kube');
const run = (program, args, env = {}) =>
  promisify(execFile)(program, args, { cwd: project, timeout: 110_000, env: { ...process.env, ...env } });

beforeAll(async () => {
  const { stdout } = await run('npm', ['pack', '--silent', '--ignore-scripts', resolve('.')]);
  mkdirSync(installed, { recursive: true });
  await extract({ file: join(project, stdout.trim()), cwd: installed, strip: 1 });
  const { peerDependencies, dependencies } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  expect(dependencies).toBeUndefined();
  for (const name of Object.keys(peerDependencies))
    symlinkSync(resolve('node_modules', name), join(project, 'node_modules', name));
  cpSync(join(import.meta.dirname, 'fixtures'), project, { recursive: true });
}, 120_000);

test.each(['user-app.cjs', 'user-app.mjs'])(
  '%s synthesizes, with the four bundles and the layer as assets',
  async (app) => {
    const outdir = join(project, `out-${app}`);
    const { stderr } = await run(process.execPath, [app], { CDK_OUTDIR: outdir, PATH: '' });
    expect(stderr).toBe('');
    const { idsOf } = inspect(readFileSync(join(outdir, 'Shop.template.json'), 'utf8'));
    expect(idsOf('Custom::HelmRelease')).toHaveLength(1);
    const { files } = JSON.parse(readFileSync(join(outdir, 'Shop.assets.json'), 'utf8'));
    const sources = Object.values(files).map(({ source }) => source);
    expect(sources.filter(({ packaging }) => packaging === 'zip')).toHaveLength(4);
    expect(sources.filter(({ path }) => path.endsWith('.zip'))).toHaveLength(1);
  },
);

test('it synthesizes with the oldest aws-cdk-lib that it supports', async () => {
  const old = newFolder();
  cpSync(installed, join(old, 'node_modules/cfn-kube'), { recursive: true });
  cpSync(join(import.meta.dirname, 'fixtures'), old, { recursive: true });
  symlinkSync(resolve('node_modules/aws-cdk-lib-oldest'), join(old, 'node_modules/aws-cdk-lib'));
  symlinkSync(resolve('node_modules/constructs'), join(old, 'node_modules/constructs'));
  const read = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
  const { version } = read(old, 'node_modules/aws-cdk-lib/package.json');
  expect(read(installed, 'package.json').peerDependencies['aws-cdk-lib']).toBe(`^${version}`);

  await run(process.execPath, [join(old, 'user-app.cjs')], { CDK_OUTDIR: join(old, 'out') });
  const { idsOf, body } = inspect(readFileSync(join(old, 'out/Shop.template.json'), 'utf8'));
  const grants = idsOf('AWS::IAM::Policy').find((id) => id.startsWith('WebRole'));
  expect(body.Resources[grants].DeletionPolicy).toBe('Retain');
  expect(idsOf('Custom::HelmRelease')).toHaveLength(1);
});

test('the declarations serve CommonJS and ES modules, and refuse a wrong prop', async () => {
  const source = `${readFileSync(join(project, 'user-app.mjs'), 'utf8')}
// @ts-expect-error
new HelmRelease(stack, 'Wrong', { provider, chart: 'app', onDelete: 'Never' });`;
  for (const name of ['app.mts', 'app.cts']) writeFileSync(join(project, name), source);
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--listFiles'];
  const { stdout } = await run(resolve('node_modules/.bin/tsc'), [...flags, 'app.mts', 'app.cts']);
  // A declaration that imported one of our own libraries would be `any` for users.
  const declarations = stdout.split('\n').filter((path) => path.startsWith(installed));
  const imported = declarations.flatMap((path) => readFileSync(path, 'utf8').match(/(?<=from ['"])[^.][^'"/]*/g) ?? []);
  expect(new Set(imported)).toEqual(new Set(['aws-cdk-lib', 'constructs']));
});

test('the command finds the functions and the example in the package', async () => {
  const example = join(installed, 'templates/examples/hello.yaml');
  const { stdout } = await run(process.execPath, [join(installed, 'dist/cli/main.mjs'), 'try', example, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ succeeded: true, leftovers: [] });
});
