// Fills the sandbox's S3 with what a resource is about to look for: its kubeconfig, manifest, chart or values.
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { JsonObject } from '../../lambdas/contract/json.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { type Asset, findAsset } from '../template/assets.ts';
import { isFile } from '../template/files.ts';
import { collectFiles, type FileSource, type LocalFile, readAsset, repositoryIndex } from './local-files.ts';
import { isS3Url, SANDBOX_BUCKET, URL_PROPERTIES } from './wiring.ts';

export class Storage {
  readonly #sandbox: Sandbox;
  readonly #kmsContext: string | undefined;
  /** Searched for CDK's assets. */
  readonly #templateFolders: string[];
  readonly #files: LocalFile[] = [];
  readonly #stored = new Map<string, Promise<void>>();

  constructor(sandbox: Sandbox, templateFolders: string[], kmsContext?: string) {
    this.#sandbox = sandbox;
    this.#templateFolders = templateFolders;
    this.#kmsContext = kmsContext;
  }

  /** Gives the URLs of what was stored. */
  async add({ path, destination }: FileSource): Promise<string[]> {
    const files = await collectFiles(this.#sandbox, path);
    if (!destination) this.#files.push(...files);
    const folder = (destination ?? `s3://${SANDBOX_BUCKET}`).replace(/\/$/, '');
    const isOneKey =
      /^s3:\/\/[^/]+\/.*[^/]$/.test(destination ?? '') &&
      files.length === 1 &&
      (isFile(path) || folder.endsWith('.tgz'));
    const urls: string[] = [];
    for (const file of files) {
      const url = isOneKey ? folder : `${folder}/${file.key}`;
      await this.#storeSigned(url, file.path);
      urls.push(url);
    }
    if (destination && !isOneKey)
      await this.#storeRepository(
        folder,
        files.filter(({ key }) => !key.includes('/')),
      );
    return urls;
  }

  /** Gives the properties, with an asset's https:// URL turned to the sandbox. */
  async provideFor(given: JsonObject): Promise<JsonObject> {
    const properties = { ...given };
    for (const name of URL_PROPERTIES) {
      const url = String(properties[name]);
      if (url.startsWith('https://') && this.#assetFor(url))
        properties[name] = `s3://${SANDBOX_BUCKET}/${url.slice('https://'.length)}`;
    }
    const { KubeConfigPath, KubeConfigKmsContext, Url, Chart, CustomValueYaml, ChartBucket, ChartKey, RepoUrl } =
      properties;
    if (isS3Url(KubeConfigPath)) {
      const kmsContext = this.#kmsContext ?? String(KubeConfigKmsContext || 'EKSQuickStart');
      await this.#once(KubeConfigPath, () => this.#sandbox.putKubeconfig(KubeConfigPath, { kmsContext }));
    }
    for (const url of [Url, Chart, CustomValueYaml, `s3://${ChartBucket ?? ''}/${ChartKey}`].filter(isS3Url)) {
      const [path, asset] = [this.#fileFor(url), this.#assetFor(url)];
      if (asset) await this.#store(url, () => readAsset(asset));
      else if (path) await this.#storeSigned(url, path);
    }
    if (isS3Url(RepoUrl)) await this.#storeRepository(RepoUrl.replace(/\/$/, ''), this.#files);
    return properties;
  }

  #assetFor(url: string): Asset | undefined {
    return this.#templateFolders.map((folder) => findAsset(folder, url)).find(Boolean);
  }

  /** The file with the longest matching path; else one with that name; else a chart without its version; else an asset. */
  #fileFor(url: string): string | undefined {
    const name = basename(url);
    const byLength = this.#files.toSorted((a, b) => b.key.length - a.key.length);
    const file =
      byLength.find(({ key }) => url.endsWith(`/${key}`)) ??
      byLength.find(({ key }) => basename(key) === name) ??
      byLength.find(({ key }) => basename(key).replace(/-v?\d+\.\d+\.\d+.*\.tgz$/, '.tgz') === name);
    return file?.path ?? this.#templateFolders.map((folder) => join(folder, `asset.${name}`)).find(isFile);
  }

  async #storeRepository(url: string, files: LocalFile[]): Promise<void> {
    const archives = files.filter(({ key }) => key.endsWith('.tgz'));
    if (archives.length === 0) return;
    for (const { key, path } of archives) await this.#storeSigned(`${url}/${basename(key)}`, path);
    await this.#store(`${url}/index.yaml`, () => repositoryIndex(this.#sandbox, archives));
  }

  /** With its provenance file, if one lies beside it. */
  async #storeSigned(url: string, path: string): Promise<void> {
    await this.#store(url, () => readFile(path));
    if (isFile(`${path}.prov`)) await this.#store(`${url}.prov`, () => readFile(`${path}.prov`));
  }

  #store(url: string, read: () => Promise<Uint8Array>): Promise<void> {
    return this.#once(url, async () => this.#sandbox.putObject(url, await read()));
  }

  /** The first to claim a URL wins, so `--s3` can put a broken kubeconfig in the place of the sandbox's. */
  #once(url: string, write: () => Promise<void>): Promise<void> {
    const writing = this.#stored.get(url) ?? write();
    this.#stored.set(url, writing);
    return writing;
  }
}
