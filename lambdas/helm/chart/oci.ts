import { hash } from 'node:crypto';
import { tooLarge } from '../../aws/download.ts';
import { ecrLogin } from '../../aws/ecr.ts';
import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Scope } from '../../runtime/resource.ts';
import { CHART_LIMIT } from './archive.ts';
import type { Credentials } from './credentials.ts';
import type { Pulled } from './pulled.ts';
import { Registry } from './registry.ts';
import { pickVersion } from './versions.ts';

const MANIFEST_TYPE = 'application/vnd.oci.image.manifest.v1+json';
const CHART_LAYER_TYPES = ['application/vnd.cncf.helm.chart.content.v1.tar+gzip', 'application/tar+gzip'];
const PROVENANCE_LAYER_TYPE = 'application/vnd.cncf.helm.chart.provenance.v1.prov';
const REFERENCE =
  /^oci:\/\/(?<host>(?:[a-zA-Z0-9.-]+|\[[\da-f:]+\])(?::\d+)?)\/(?<repository>[a-z0-9][\w.-]*(?:\/[a-z0-9][\w.-]*)*)(?::(?<tag>\w[\w.+-]{0,127}))?(?:@(?<digest>sha256:[\da-f]{64}))?$/;
const EXACT_VERSION = /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/;
const MOST_TAG_PAGES = 100;

export interface OciReference {
  host: string;
  repository: string;
  tag?: string;
  digest?: string;
}

export function parseOciReference(url: string): OciReference {
  const { host, repository, tag, digest } = REFERENCE.exec(url)?.groups ?? {};
  if (host && repository && URL.canParse(`https://${host}`)) return { host, repository, tag, digest };
  throw new Failure(
    'An OCI chart must have the form oci://host/path, in lower case, with an optional :tag or @sha256:',
  );
}

export async function pullFromRegistry(
  scope: Scope,
  url: string,
  version: string | undefined,
  credentials: Credentials,
): Promise<Pulled & { manifestDigest: string }> {
  const { host, repository, tag, digest } = parseOciReference(url);
  const login = credentials.password ? undefined : await ecrLogin(scope, new URL(`https://${host}`).hostname);
  const registry = new Registry(scope, host, repository, { ...credentials, ...login });
  if (tag && version && EXACT_VERSION.test(version) && tagOf(version) !== tagOf(tag)) {
    throw new Failure(`The chart ${registry.label} has the tag ${tag}, but Version is ${version}. Give only one`);
  }
  const reference = digest ?? tagOf(tag ?? (await resolveVersion(registry, version)));
  const { body } = await registry.get(`manifests/${reference}`, `version ${reference}`, MANIFEST_TYPE);
  if (digest) verify(body, digest, registry);

  const { layers } = registry.jsonOf(body);
  const layerOf = (types: string[]): JsonObject | undefined =>
    (Array.isArray(layers) ? layers : [])
      .filter(isJsonObject)
      .find((layer) => types.includes(String(layer.mediaType)) && /^sha256:[\da-f]{64}$/.test(String(layer.digest)));
  const layer = layerOf(CHART_LAYER_TYPES);
  if (!layer) throw new Failure(`${registry.label} at ${reference} is not a Helm chart. Publish it with "helm push"`);
  if (Number(layer.size) > CHART_LIMIT.maxBytes) {
    throw new Failure(tooLarge(`the chart ${registry.label}`, CHART_LIMIT));
  }
  const tagged = reference.replaceAll('_', '+');
  return {
    bytes: await readLayer(registry, layer, 'the archive'),
    // A digest pins the content by itself.
    name: digest ? undefined : repository.split('/').at(-1),
    version: EXACT_VERSION.test(tagged) ? tagged : undefined,
    manifestDigest: hash('sha256', body),
    async provenance() {
      const signature = layerOf([PROVENANCE_LAYER_TYPE]);
      if (!signature) throw new Failure(`${registry.label} at ${reference} was pushed without a provenance file`);
      return readLayer(registry, signature, 'the provenance file');
    },
  };
}

async function readLayer(registry: Registry, { digest }: JsonObject, what: string): Promise<Buffer> {
  const { body } = await registry.get(`blobs/${digest}`, what);
  verify(body, String(digest), registry);
  return body;
}

/** A tag cannot hold a plus sign, so Helm writes an underscore. */
function tagOf(version: string): string {
  return version.replaceAll('+', '_');
}

async function resolveVersion(registry: Registry, wanted: string | undefined): Promise<string> {
  if (wanted && EXACT_VERSION.test(wanted)) return wanted;
  const versions: string[] = [];
  let address: string | undefined = 'tags/list';
  for (let page = 0; address; page++) {
    // The highest version may be on any page, so a part of the list is no answer.
    if (page === MOST_TAG_PAGES) {
      throw new Failure(
        `The tags of ${registry.label} fill more than the limit of ${page} pages. Set an exact Version`,
      );
    }
    const { body, headers, url } = await registry.get(address, 'the versions');
    const { tags } = registry.jsonOf(body);
    for (const tag of Array.isArray(tags) ? tags : []) {
      if (/^\w[\w.-]*$/.test(String(tag))) versions.push(String(tag).replaceAll('_', '+'));
    }
    const next: string | undefined = /<([^>]+)>;\s*rel="?next/.exec(String(headers.link))?.[1];
    address = next && (URL.parse(next, url.href)?.href ?? next);
  }
  return pickVersion(versions, wanted, registry.label);
}

function verify(bytes: Buffer, digest: string, { label }: Registry): void {
  if (`sha256:${hash('sha256', bytes)}` === digest) return;
  throw new Failure(`What the registry sent for ${label} does not match ${digest}. Push the chart again`);
}
