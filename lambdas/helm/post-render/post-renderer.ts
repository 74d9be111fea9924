// What we change between Helm's rendering and its storing and applying, so that a chart never has to be forked.

import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { valueAt } from '../../kube/fields.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import type { Chart } from '../chart/archive.ts';
import { crdsOf } from '../chart/subcharts.ts';
import { editDocuments } from '../release/documents.ts';
import type { Release } from '../release/release.ts';
import { withoutExponents } from '../values/integers.ts';
import { keepDrawnValues, type Opener } from './drawn-values.ts';
import { leaveFields } from './ignored-fields.ts';
import { applyPatches, type TargetedPatch } from './patches.ts';
import { type Draws, undoRedraws } from './redraws.ts';
import type { PostRenderer } from './relay.ts';

interface Wanted {
  chart: Chart;
  values: JsonObject;
  patches: TargetedPatch[];
  properties: Pick<HelmReleaseProperties, 'IgnoreFields'>;
}

interface Seen {
  /** Integers that the chart needs as floats, which Go prints with an exponent. */
  floats: ReadonlySet<string>;
  /** The objects as the chart renders them with no post-renderer. */
  plain: KubeObject[];
  /** Those of its Secrets that open stored data, and that it would change. */
  openers: Opener[];
  /** Set if the release has been deployed with the same inputs. */
  draws?: Draws;
}

export function postRendererOf(
  release: Release,
  wanted: Wanted,
  { floats, plain, openers, draws }: Seen,
): PostRenderer {
  const { chart, values, patches, properties } = wanted;
  const twins = new Map(plain.map((object) => [keyOf(refOf(object)), object]));
  return (stream) =>
    editDocuments(release, withoutExponents(stream, floats), async (rendered) => {
      for (const one of rendered) {
        one.object &&= withLastLineFeeds(one.object, twins.get(keyOf(refOf(one.object)))) as KubeObject;
      }
      for (const value of keepDrawnValues(rendered, openers)) release.client.scope.redactor.add(value);
      if (patches.length > 0) await applyPatches(release.client, patches, rendered, crdsOf(chart, values));
      await leaveFields(release, properties.IgnoreFields ?? [], rendered);
      if (!draws) return;
      undoRedraws(rendered, draws);
      // An ignored field may have changed between the renderings, and then looks drawn.
      await leaveFields(release, properties.IgnoreFields ?? [], rendered);
    });
}

/** Helm 4.2.0 gives a post-renderer a block of text that stands right before a `---` without its last line feed. */
export function withLastLineFeeds(value: Json, plain: Json | undefined): Json {
  if (typeof value === 'string') {
    const lost = typeof plain === 'string' && !value.endsWith('\n') && plain.endsWith('\n');
    return lost ? `${value}\n` : value;
  }
  if (Array.isArray(value)) return value.map((item, index) => withLastLineFeeds(item, valueAt(plain, [index])));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, item && withLastLineFeeds(item, valueAt(plain, [key]))]),
  );
}
