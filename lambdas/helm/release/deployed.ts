// What an upgrade keeps of the release as it is deployed, since nothing has asked for a change in it.
import { type ChartProperties, chartSourceOf } from '../../contract/chart-source.ts';
import { canonicalJson, type JsonObject, stringifyJson } from '../../contract/json.ts';
import type { Chart } from '../chart/archive.ts';
import type { ReleaseRecord } from './records.ts';
import type { HelmOperation } from './release.ts';

/** A tag or a digest, which chooses the version by itself. */
const PINNED_REFERENCE = /[:@][^/]*$/;

/** With no `Version`, that of the chart which the release has. Undefined when it is to get another chart. */
export async function versionToKeep({ step, release }: HelmOperation): Promise<string | undefined> {
  const { properties, oldProperties } = step;
  const name = properties.Version ? undefined : versionedChartOf(properties);
  const isRenamed =
    oldProperties && (oldProperties.Chart !== properties.Chart || oldProperties.RepoUrl !== properties.RepoUrl);
  if (!name || isRenamed) return undefined;

  const charts = [];
  for (const { number, status } of release.liveRevisions())
    if (status !== 'uninstalled') charts.push((await release.record(number))?.chart?.metadata);
  // A release that is adopted may have been installed from any chart.
  const wanted = oldProperties ? charts[0]?.name : name;
  return charts.findLast((chart) => chart?.name === wanted)?.version;
}

/** The chart's name, if its source offers it in several versions. */
function versionedChartOf(properties: ChartProperties): string | undefined {
  const source = chartSourceOf(properties);
  if (!source || source.kind === 'archive') return undefined;
  if (source.kind === 'repository') return source.name;
  return PINNED_REFERENCE.test(source.url) ? undefined : source.url.split('/').at(-1);
}

/** The newest revision that may be live and was made of this chart and these values. */
export async function revisionOfSameInputs(
  { step, release }: HelmOperation,
  { chart, values }: { chart: Chart; values: JsonObject },
): Promise<ReleaseRecord | undefined> {
  // As JSON.parse has read the record's numbers.
  const wanted = canonicalJson(JSON.parse(stringifyJson(values)));
  const [given, givenBefore] = [step.properties, step.oldProperties].map((properties) =>
    canonicalJson([properties?.Values, properties?.ValueYaml, properties?.CustomValueYaml]),
  );
  for (const { number, status } of release.liveRevisions()) {
    const record = status === 'uninstalled' ? undefined : await release.record(number);
    // A plan that may read no secret has neither side's values.
    const hasValues = step.readOnly ? given === givenBefore : canonicalJson(record?.config ?? {}) === wanted;
    if (record && hasValues && hasChart(record, chart)) return record;
  }
  return undefined;
}

/** A local chart is often edited under the same version. Helm stores no subchart, so those go by their versions. */
function hasChart({ chart: stored }: ReleaseRecord, chart: Chart): boolean {
  const templates = [...chart.files].filter(([path]) => path.startsWith('templates/'));
  const textOf = (data: Buffer): string => new TextDecoder().decode(data);
  const storedTexts = new Map(
    stored?.templates?.map(({ name, data }) => [name, textOf(Buffer.from(data ?? '', 'base64'))]),
  );
  return (
    stored?.metadata?.name === chart.name &&
    stored.metadata.version === String(chart.metadata.version) &&
    storedTexts.size === templates.length &&
    templates.every(([path, data]) => storedTexts.get(path) === textOf(data))
  );
}
