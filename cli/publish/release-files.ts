import { readdir, readFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { gzipSync } from 'fflate';
import { tarOf } from '../../cdk/kubernetes/tar.ts';
import { reproducibleZip } from '../../layers/zip.ts';
import { packageRoot } from '../package-root.ts';

const FUNCTIONS = ['gateway', 'manifest', 'helm', 'helpers'];

export interface ReleaseFile {
  /** Under the prefix, as the generated templates name it. */
  key: string;
  content: Uint8Array;
}

/** All that the templates need in S3. The same package always gives the same bytes. */
export async function releaseFiles(): Promise<ReleaseFile[]> {
  const files: ReleaseFile[] = [];
  for (const name of FUNCTIONS) {
    const entries = (await filesIn(`dist/lambdas/${name}`)).map(([path, content]) => ({ path, content }));
    files.push({ key: `functions/${name}.zip`, content: reproducibleZip(entries) });
  }
  for (const [path, content] of await filesIn('dist/layers')) files.push({ key: `layers/${path}`, content });
  for (const [path, content] of await filesIn('templates')) {
    if (/^[^/]+\.yaml$/.test(path)) files.push({ key: `templates/${path}`, content });
  }
  const chart = (await filesIn('templates/examples/charts')).filter(([path]) => path.startsWith('hello/'));
  return [...files, { key: 'charts/hello.tgz', content: gzipSync(tarOf(chart), { mtime: 0 }) }];
}

async function filesIn(folder: string): Promise<[path: string, content: Buffer][]> {
  const root = join(packageRoot(), folder);
  const entries = await readdir(root, { recursive: true, withFileTypes: true }).catch(() => {
    throw new Error(`${root} is missing. Run "npm run build" in the cfn-kube checkout`);
  });
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return Promise.all(
    paths.sort().map(async (path) => [relative(root, path).replaceAll(sep, '/'), await readFile(path)]),
  );
}
