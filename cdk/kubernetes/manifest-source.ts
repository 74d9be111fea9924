import type { Construct } from 'constructs';
import { isJsonObject, stringifyJson } from '../../lambdas/contract/json.ts';
import { LIMITS, MIB } from '../../lambdas/contract/limits.ts';
import { ANY_REFERENCE } from '../../lambdas/contract/secret-reference.ts';
import { mistake } from '../mistake.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { addAsset } from './asset.ts';
import { checkSize } from './custom-resource.ts';
import { hasTokens, toJsonText } from './json-text.ts';
import { plainData } from './plain-data.ts';

/** YAML or JSON text; or one or many Kubernetes objects, cdk8s charts and cdk8s API objects. */
export type Manifest = string | object;

// Past this, a few manifests would fill the 1 MB that a template may have.
const LARGEST_INLINE_BYTES = 32 * 1024;

/** The `Manifest` property, or the `Url` of an asset where the manifest is large and the same in every deployment. */
export function manifestSource(
  scope: Construct,
  provider: IKubeProvider,
  manifest: Manifest,
): { Manifest: string } | { Url: string } {
  const content = typeof manifest === 'string' ? checkedText(scope, manifest) : checkedObjects(scope, manifest);
  const text = typeof content === 'string' ? content : toJsonText(scope, content);
  const written = typeof content === 'string' ? content : stringifyJson(content);
  const bytes = Buffer.from(written);
  // Nothing is resolved in a download.
  if (hasTokens(content) || ANY_REFERENCE.test(written) || bytes.length <= LARGEST_INLINE_BYTES) {
    checkSize(scope, 'manifest', written);
    return { Manifest: text };
  }
  if (bytes.length > LIMITS.manifestBytes) {
    throw mistake(scope, `manifest is over the limit of ${LIMITS.manifestBytes / MIB} MiB`);
  }
  return { Url: addAsset(scope, provider, 'gz', bytes) };
}

/** Only the worker parses text, but a file's path or a URL in its place shows without that. */
function checkedText(scope: Construct, text: string): string {
  const isLate = hasTokens(text) || ANY_REFERENCE.test(text);
  if (isLate || (text.includes('apiVersion') && text.includes('kind'))) return text;
  throw mistake(scope, "manifest holds no object with apiVersion and kind. Give a file's content, or a URL as url");
}

function checkedObjects(scope: Construct, manifest: object): unknown {
  const items: unknown[] = [manifest].flat();
  const objects = items.flatMap((item) => (isCdk8s(item) ? renderOnce(scope, item) : item));
  if (objects.length === 0) throw mistake(scope, 'manifest has no objects');
  if (objects.length > LIMITS.objects) throw mistake(scope, `manifest is over the limit of ${LIMITS.objects} objects`);
  objects.forEach((object, index) => {
    const missing = ['apiVersion', 'kind'].filter((key) => !isJsonObject(object) || !object[key]);
    const isLate = isJsonObject(object) && typeof object.resolve === 'function';
    if (missing.length > 0 && !isLate) throw mistake(scope, `manifest[${index}] has no ${missing.join(' and no ')}`);
  });
  return plainData(scope, 'manifest', objects);
}

function isCdk8s(item: unknown): item is { toJson(): unknown } {
  return typeof (item as { toJson?: unknown } | undefined)?.toJson === 'function';
}

/** Assets are made now, so what is added to a chart later would be lost without a word. */
function renderOnce(scope: Construct, chart: { toJson(): unknown }): unknown {
  const rendered = chart.toJson();
  const snapshot = stringifyJson(rendered);
  const complaint = 'The cdk8s chart changed after this KubeManifest was made. Finish the chart first';
  scope.node.addValidation({ validate: () => (stringifyJson(chart.toJson()) === snapshot ? [] : [complaint]) });
  return rendered;
}
