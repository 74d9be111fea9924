// The constructs of ours that a written construct holds, whichever language it is written in.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { describeChartUrl, type Manifest, type Release, type Workload } from './conversion.ts';

export interface Child {
  type: 'KubeManifest' | 'HelmRelease';
  id: string;
  /** As TypeScript names them. None is undefined. */
  props: JsonObject;
  /** A URL that whoever uses the construct must give: the manifest's, or else that of `chart`. */
  asks?: { name: string; description: string; chart?: string };
  /** The id of the child that is deployed before it. */
  after?: string;
}

export function childrenOf({ namespace, adopt, manifests, releases }: Workload): Child[] {
  const [first, ...later] = manifests.map((manifest) => manifestChild(manifest, namespace));
  const children = [first ?? [], later.map((child) => ({ ...child, after: first?.id })), releases.map(releaseChild)];
  return children.flat().map((child) => {
    const given = Object.entries({ adopt, ...child.props }).filter(([, value]) => value !== undefined);
    return { ...child, props: Object.fromEntries(given) };
  });
}

function manifestChild({ suffix, source, ignoreFields, wait }: Manifest, namespace: string | undefined): Child {
  const isInline = 'objects' in source;
  const needsUrl = !isInline && !source.url;
  return {
    type: 'KubeManifest',
    id: `Manifest${suffix}`,
    props: { namespace, ignoreFields, wait, ...(isInline ? { manifest: source.text ?? source.objects } : source) },
    asks: needsUrl ? { name: 'url', description: 'The s3:// or https:// URL of the manifest.' } : undefined,
  };
}

function releaseChild(release: Release): Child {
  const { id, name, namespace, chart, version, values, wait } = release;
  return {
    type: 'HelmRelease',
    id: `${id}Release`,
    props: { releaseName: name, namespace, version, wait, values: Object.keys(values).length > 0 ? values : undefined },
    asks: { name: `${camelCase(id)}ChartUrl`, description: describeChartUrl(release), chart },
  };
}

export function camelCase(id: string): string {
  return id.charAt(0).toLowerCase() + id.slice(1);
}
