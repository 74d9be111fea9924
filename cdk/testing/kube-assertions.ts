import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { assertions, aws_s3_assets, Stack, Stage } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { type Json, type JsonObject, stringifyJson } from '../../lambdas/contract/json.ts';
import { readYaml } from '../../lambdas/kube/parsing/yaml/read.ts';
import { resourcesIn } from '../dependencies.ts';
import { unescaped } from '../kubernetes/json-text.ts';
import { mistake } from '../mistake.ts';
import { parseAround, partsOf } from '../slots.ts';

type Resource = { Type: string; Properties: JsonObject };

const MANIFEST = 'Custom::KubeManifest';
const RELEASE = 'Custom::HelmRelease';

/**
 * For tests: reads manifests and values out of a synthesized stack, as plain objects. A token is what `stack.resolve`
 * gives for it.
 */
export class KubeAssertions {
  /** Synthesizes the stack. */
  static fromStack(stack: Stack): KubeAssertions {
    return new KubeAssertions(stack);
  }

  /** The template, with a list of objects in each `Manifest`, an asset's too, and a release's values in `Values`. */
  readonly template: assertions.Template;
  readonly #stack: Stack;
  readonly #resources: Record<string, Resource>;

  private constructor(stack: Stack) {
    this.#stack = stack;
    const body = structuredClone(assertions.Template.fromStack(stack).toJSON());
    this.#resources = body.Resources ?? {};
    for (const { Type, Properties } of Object.values(this.#resources)) {
      if (Type === MANIFEST) readManifest(stack, Properties);
      if (Type === RELEASE) readValues(Properties);
    }
    this.template = assertions.Template.fromJSON(body);
  }

  /** The objects of a `KubeManifest`, or of another construct that holds one manifest. */
  manifestOf(construct: IConstruct): object[] {
    const { Manifest } = this.#propertiesOf(construct, MANIFEST);
    if (!Manifest) throw mistake(construct, 'Its objects are not in the app, but at a URL or in aws-auth');
    return Manifest as object[];
  }

  /** The `values` of a `HelmRelease`, or of another construct that holds one release. */
  valuesOf(construct: IConstruct): object {
    return (this.#propertiesOf(construct, RELEASE).Values ?? {}) as object;
  }

  #propertiesOf(construct: IConstruct, type: string): JsonObject {
    const found = resourcesIn(construct)
      .filter(({ stack }) => stack === this.#stack)
      .map(({ logicalId }) => this.#resources[this.#stack.resolve(logicalId)])
      .filter((resource) => resource?.Type === type);
    if (found.length === 1 && found[0]) return found[0].Properties;
    throw mistake(
      construct,
      `It must hold one ${type} of the stack ${this.#stack.node.path}, and holds ${found.length}`,
    );
  }
}

function readManifest(stack: Stack, properties: JsonObject): void {
  const text = properties.Manifest ?? (properties.Url && assetAt(stack, properties.Url));
  if (!text) return;
  properties.Manifest = documentsIn(text).flat();
  delete properties.Url;
}

function readValues(properties: JsonObject): void {
  if (!properties.ValueYaml) return;
  properties.Values = documentsIn(properties.ValueYaml)[0];
  delete properties.ValueYaml;
}

function assetAt(stack: Stack, url: Json): string | undefined {
  const asset = stack.node.root.node
    .findAll()
    .filter((it) => it instanceof aws_s3_assets.Asset)
    .find((it) => Stack.of(it) === stack && stringifyJson(stack.resolve(it.s3ObjectUrl)) === stringifyJson(url));
  if (!asset) return undefined;
  const bytes = readFileSync(resolve(Stage.of(asset)?.outdir ?? '', asset.assetPath));
  return (asset.assetPath.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
}

function documentsIn(text: Json): Json[] {
  const read = (slotted: string): Json => readYaml(slotted, 'The resource').map(({ value }) => portable(value));
  return parseAround(partsOf(unescaped(text)), read) as Json[];
}

/** Neither jsii nor the matchers' messages can carry a bigint, so an integer beyond 2^53 is given as text. */
function portable(value: Json): Json {
  return JSON.parse(JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? String(item) : item)));
}
