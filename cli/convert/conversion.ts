import type { JsonObject } from '../../lambdas/contract/json.ts';
import type { KubeObject } from '../../lambdas/kube/object.ts';

export interface Conversion {
  /** For standard output. */
  output: string;
  warnings: string[];
  notes: string[];
}

/** What a template or a construct will hold. */
export interface Workload {
  name: string;
  /** For objects that name none. */
  namespace?: string;
  adopt?: true | 'Required';
  /** The later ones wait for the first, which may hold their namespace. */
  manifests: Manifest[];
  releases: Release[];
}

/** One `Custom::KubeManifest`. Its logical id is the workload's name and this suffix. */
export interface Manifest {
  suffix: string;
  source: InlineSource | UrlSource;
  ignoreFields?: string[];
  /** Given where one of its objects is not ready now. */
  wait?: false;
}

export interface InlineSource {
  objects: KubeObject[];
  /** Given where the text form is to be used. */
  text?: string;
}

export interface UrlSource {
  /** Absent when whoever deploys must give it. */
  url?: string;
  sha256?: string;
}

/** One `Custom::HelmRelease`. Helm does not record where a chart came from, so whoever deploys must say. */
export interface Release {
  /** The start of its logical id and of its parameter's name. */
  id: string;
  name: string;
  namespace: string;
  chart: string;
  version: string;
  values: JsonObject;
  /** Given where one of its objects is not ready now. */
  wait?: false;
}

export function describeChartUrl({ chart, version }: Release): string {
  return (
    `Where the chart ${chart} ${version} lives: an https://, s3:// or oci:// repository, without the chart's name, ` +
    'or the URL of its .tgz archive.'
  );
}

/** `ingress-nginx` gives `IngressNginx`. */
export function identifierFrom(text: string): string {
  const words = text.replace(/^[^A-Za-z]+/, '').match(/[A-Za-z\d]+/g) ?? [];
  const name = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
  return name.slice(0, 100) || 'App';
}
