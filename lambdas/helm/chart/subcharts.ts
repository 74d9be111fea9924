import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { valueAt } from '../../kube/fields.ts';
import type { KubeObject } from '../../kube/object.ts';
import { objectsOfText } from '../../kube/parsing/documents.ts';
import { mergeValues } from '../value-tree.ts';
import type { Chart } from './archive.ts';

export interface Subchart {
  /** Where its values are in its parent's: its alias, or its name. */
  key: string;
  chart: Chart;
  /** Its entry in the parent's `dependencies`; empty if it has none. */
  dependency: JsonObject;
}

export function subchartsOf({ metadata, subcharts }: Chart): Subchart[] {
  const dependencies = Array.isArray(metadata.dependencies) ? metadata.dependencies.filter(isJsonObject) : [];
  return subcharts.flatMap((chart) => {
    const uses = dependencies.filter(({ name }) => name === chart.name);
    return (uses.length > 0 ? uses : [{}]).map((dependency: JsonObject) => ({
      key: String(dependency.alias || chart.name),
      chart,
      dependency,
    }));
  });
}

/** What is in `crds/` of the chart, and of each subchart that these values enable. */
export function crdsOf(chart: Chart, given: JsonObject, parentTags?: JsonObject): KubeObject[] {
  const subcharts = subchartsOf(chart);
  const subchartDefaults = Object.fromEntries(subcharts.map(({ key, chart }) => [key, chart.defaults]));
  const values = mergeValues(mergeValues(subchartDefaults, chart.defaults), given);
  const tags = mergeValues(mapOf(values, 'tags'), parentTags ?? {});
  const own = [...chart.files]
    .filter(([path]) => /^crds\/.*\.(ya?ml|json)$/i.test(path))
    .flatMap(([path, data]) => objectsOfText(data.toString(), `${path} of the chart ${chart.name}`));
  const inherited = subcharts
    .filter(({ dependency }) => isEnabled(dependency, values, tags))
    .flatMap(({ key, chart }) => crdsOf(chart, { ...mapOf(values, key), global: mapOf(values, 'global') }, tags));
  return [...own, ...inherited];
}

/** Helm's rule: the first condition that is a boolean decides; else any true tag; else any false one. */
function isEnabled({ condition, tags: names }: JsonObject, values: JsonObject, tags: JsonObject): boolean {
  const conditions = String(condition ?? '')
    .split(',')
    .map((path) => valueAt(values, path.trim().split('.')));
  const decided = conditions.find((value) => typeof value === 'boolean');
  if (decided !== undefined) return decided;
  const settings = (Array.isArray(names) ? names : []).map((name) => valueAt(tags, [String(name)]));
  return settings.includes(true) || !settings.includes(false);
}

function mapOf(values: JsonObject, key: string): JsonObject {
  const value = valueAt(values, [key]);
  return isJsonObject(value) ? value : {};
}
