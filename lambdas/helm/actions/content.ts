// The chart, the values and the patches that the properties stand for.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { type JsonObject, mapStrings } from '../../contract/json.ts';
import type { Scope } from '../../runtime/resource.ts';
import type { Chart } from '../chart/archive.ts';
import { fetchChart } from '../chart/source.ts';
import type { HelmCall } from '../command.ts';
import type { TargetedPatch } from '../post-render/patches.ts';
import { composeValues, type GivenValues, readValues } from '../values/compose.ts';
import { integerFlags } from '../values/integers.ts';
import { hideSensitiveValues } from '../values/masking.ts';
import { valuesText } from '../values/serialize.ts';
import { describeGuesses } from '../values/types.ts';

/** What is read from the properties and from their URLs. It needs no cluster. */
export interface Sources {
  chart: Chart;
  archive: Uint8Array;
  composed: JsonObject;
  settings: GivenValues['settings'];
  patches: TargetedPatch[];
  properties: HelmReleaseProperties;
}

export interface Content extends Sources {
  /** As Helm gets them. */
  values: JsonObject;
  call: Pick<HelmCall, 'chart' | 'values' | 'flags' | 'postRender'>;
}

export async function loadSources(scope: Scope, properties: HelmReleaseProperties): Promise<Sources> {
  const { Patches } = properties;
  const patches = Patches ? await (await import('../post-render/patches.ts')).readPatches(scope, Patches) : [];
  const given = await readValues(scope, properties);
  const { chart, bytes } = await fetchChart(scope, properties);
  const { values: composed, settings, guesses } = composeValues(given, chart);
  if (guesses.length > 0) scope.log.warn(describeGuesses(guesses));
  hideSensitiveValues(composed, scope.redactor);
  return { chart, archive: bytes, composed, settings, patches, properties };
}

/** With no post-renderer. `floats` are the integers that Helm is to get as floats. */
export function contentOf({ redactor }: Scope, sources: Sources, floats?: ReadonlySet<string>): Content {
  const { chart, archive, composed, settings, properties } = sources;
  const values = mapStrings(composed, String) as JsonObject;
  const flags = [
    '--skip-crds',
    ...(properties.SkipSchemaValidation ? ['--skip-schema-validation'] : []),
    ...integerFlags(values, settings, chart, redactor, floats),
  ];
  return { ...sources, values, call: { chart: archive, values: valuesText(values), flags } };
}
