// Bundling strips the licences of what it copies, so each folder of dist/ gets them back in one file.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

export const NOTICES_FILE = 'THIRD-PARTY-NOTICES.txt';
const ROOT = join(import.meta.dirname, '..');
const LEGAL_FILE = /^(licen[cs]e|copying|notice)/i;

export interface Notice {
  /** Such as `yaml 2.9.1 (ISC)`. */
  title: string;
  text: string;
}

/** For the packages that have code in these bundles. What tree shaking dropped does not count. */
export async function writeBundleNotices(folder: string, metafiles: Metafile[]): Promise<void> {
  const packages = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .flatMap(
      ([path, { bytesInOutput }]) => (bytesInOutput > 0 && path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/)) || [],
    );
  await writeNotices(folder, await Promise.all([...new Set(packages)].map(noticeOfPackage)));
}

/** A text that several parts share stands once. */
export async function writeNotices(folder: string, notices: Notice[]): Promise<void> {
  const sorted = notices.toSorted((a, b) => (a.title < b.title ? -1 : 1));
  const sections = [...Map.groupBy(sorted, ({ text }) => text)].map(
    ([text, sharing]) => `${[...new Set(sharing.map(({ title }) => title))].join('\n')}\n\n${text}\n`,
  );
  const heading = 'The files in this folder hold the following software of others, under these terms.\n';
  await writeFile(join(folder, NOTICES_FILE), [heading, ...sections].join(`\n${'='.repeat(80)}\n`));
}

/** The licence and notice files of a folder, as one text. */
export async function legalTextIn(folder: string): Promise<string> {
  const files = (await readdir(folder, { withFileTypes: true })).filter(
    (file) => file.isFile() && LEGAL_FILE.test(file.name),
  );
  const texts = await Promise.all(
    files
      .map(({ name }) => name)
      .sort()
      .map((name) => readFile(join(folder, name), 'utf8')),
  );
  return texts.map((text) => text.trim()).join('\n\n');
}

async function noticeOfPackage(path: string): Promise<Notice> {
  const folder = join(ROOT, path);
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const text = await legalTextIn(folder);
  if (!text && !license) throw new Error(`${name} is bundled, but states no licence. Use another package`);
  return {
    title: `${name} ${version} (${license ?? 'see below'})`,
    text:
      text ||
      `By ${author?.name ?? author ?? 'its authors'}. The package has no licence file; see https://spdx.org/licenses/${license}`,
  };
}
