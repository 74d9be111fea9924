import type { KubeObject } from '../../lambdas/kube/object.ts';

export interface Conversion {
  /** For standard output. */
  output: string;
  warnings: string[];
  notes: string[];
}

/** The one resource that the objects become. */
export interface Workload {
  name: string;
  namespace?: string;
  source: InlineSource | UrlSource;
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
