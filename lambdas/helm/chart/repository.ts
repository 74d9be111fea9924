// Charts in an HTTP(S) or S3 repository, found through its index.yaml.
import { hash } from 'node:crypto';
import { download, gunzipIfNeeded } from '../../aws/download.ts';
import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { MIB } from '../../contract/limits.ts';
import { decodeText } from '../../kube/parsing/text.ts';
import { readYaml } from '../../kube/parsing/yaml/read.ts';
import { Failure, orElse } from '../../runtime/errors.ts';
import { displayUrl } from '../../runtime/redactor.ts';
import type { Scope } from '../../runtime/resource.ts';
import type { Credentials } from './credentials.ts';
import { type Pulled, pullArchive } from './pulled.ts';
import { pickVersion } from './versions.ts';

const INDEX = { what: "the repository's index", maxBytes: 64 * MIB, wayOut: "Set Chart to the archive's own URL" };

export interface RepositoryChart {
  repository: string;
  name: string;
  version?: string;
}

export async function pullFromRepository(
  scope: Scope,
  { repository, name, version }: RepositoryChart,
  credentials: Credentials,
): Promise<Pulled> {
  const shown = displayUrl(repository);
  const index = await download(scope, urlIn(repository, 'index.yaml'), { ...INDEX, ...credentials });
  const entries = entriesOf(decodeText(gunzipIfNeeded(index, INDEX), `The index of ${shown}`), name, shown);
  if (entries.length === 0)
    throw new Failure(`The repository ${shown} has no chart "${name}". Check Chart and RepoUrl`);

  const versions = entries.map((entry) => String(entry.version));
  const picked = pickVersion(versions, version, `${name} in ${shown}`);
  const { urls, digest } = entries[versions.indexOf(picked)] ?? {};
  const [location] = Array.isArray(urls) ? urls : [];
  if (typeof location !== 'string') throw new Failure(`The index of ${shown} has no URL for ${name} ${picked}`);
  const url = urlIn(repository, location);
  if (url.startsWith('s3://') && !repository.startsWith('s3://')) {
    throw new Failure(
      `The index of ${shown} points into S3, which only an s3:// repository may do. Set Chart to the URL`,
    );
  }

  // An index may point to another host, which has no business with our password.
  const allowed = originOf(url) === originOf(repository) ? credentials : { caBundle: credentials.caBundle };
  const pulled: Pulled & { manifestDigest?: string } = url.startsWith('oci://')
    ? await (await import('./oci.ts')).pullFromRegistry(scope, url, picked, allowed)
    : await pullArchive(scope, url, allowed);
  const promised = String(digest ?? '')
    .toLowerCase()
    .replace(/^sha256:/, '');
  // For a chart in a registry, an index may give the digest that the registry knows it by.
  if (promised && ![hash('sha256', pulled.bytes), pulled.manifestDigest].includes(promised)) {
    throw new Failure(
      `The chart ${name} ${picked} does not match its digest in the index of ${shown}. Have the repository indexed ` +
        "again; or, if you trust the archive, set Chart to the archive's own URL",
    );
  }
  return { ...pulled, name, version: picked };
}

/** A relative location keeps the repository's user, password and query, which may be what signs it. */
function urlIn(repository: string, location: string): string {
  if (/^[a-z0-9]+:\/\//i.test(location) && originOf(location) !== originOf(repository)) return location;
  if (repository.startsWith('s3://')) {
    return location.startsWith('s3://')
      ? location
      : `${repository.replace(/\/$/, '')}/${location.replace(/^\.?\//, '')}`;
  }
  if (!URL.canParse(location, repository)) throw new Failure('RepoUrl, or an address in its index, is not a valid URL');
  const base = new URL(repository);
  base.pathname = base.pathname.replace(/\/?$/, '/');
  const url = new URL(location, base);
  if (url.origin !== base.origin) return url.href;
  return Object.assign(url, { username: base.username, password: base.password, search: url.search || base.search })
    .href;
}

function originOf(url: string): string {
  const parsed = URL.parse(url);
  return parsed ? `${parsed.protocol}//${parsed.host}` : url;
}

export function entriesOf(index: string, name: string, repository: string): JsonObject[] {
  const read = (text: string): JsonObject[] => {
    const whole = readYaml(text, `The index of ${repository}`)[0]?.value;
    if (!isJsonObject(whole) || whole.entries === undefined) {
      throw new Failure(`${repository} is not a chart repository: its index.yaml has no entries. Check RepoUrl`);
    }
    const entries = isJsonObject(whole.entries) ? whole.entries[name] : undefined;
    return Array.isArray(entries) ? entries.filter(isJsonObject) : [];
  };
  const section = sectionOf(index, name);
  try {
    if (section) return read(`entries:\n${section}`);
  } catch (error) {
    orElse(undefined)(error); // it uses an anchor from another section
  }
  return read(index);
}

/** A public index holds tens of megabytes. In the layout that Helm writes, one chart's part is easy to cut out. */
function sectionOf(index: string, name: string): string | undefined {
  const start = index.indexOf(`\n  ${name}:\n`) + 1;
  if (start === 0) return undefined;
  const length = index.slice(start).search(/\n( {2})?[^\s#-]/);
  return index.slice(start, length < 0 ? undefined : start + length);
}
