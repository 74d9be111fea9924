// The chart and the values that the properties stand for.

import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import type { JsonObject } from '../../contract/json.ts';
import type { Scope } from '../../runtime/resource.ts';
import type { Chart } from '../chart/archive.ts';
import { fetchChart } from '../chart/source.ts';
import type { HelmCall } from '../command.ts';
import { composeValues, readValues } from '../values/compose.ts';
import { hideSensitiveValues, valuesText } from '../values/handover.ts';
import { settleIntegers } from '../values/integers.ts';

export interface Content {
  chart: Chart;
  values: JsonObject;
  /** How both are given to Helm. */
  call: Pick<HelmCall, 'chart' | 'values' | 'flags'>;
}

export async function loadContent(scope: Scope, properties: HelmReleaseProperties): Promise<Content> {
  const given = await readValues(scope, properties);
  const { chart, bytes } = await fetchChart(scope, properties);
  const values = composeValues(given, chart);
  hideSensitiveValues(values, scope.redactor);
  const flags = ['--skip-crds', ...settleIntegers(values, given.settings, chart, scope.redactor)];
  return { chart, values, call: { chart: bytes, values: valuesText(values), flags } };
}
