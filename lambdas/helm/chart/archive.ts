// Reads a chart archive in memory. Nothing is unpacked to disk, so no name in it can lead anywhere.
import { posix } from 'node:path';
import { gzipSync } from 'node:zlib';
import { entriesSync } from 'tar/raw';
import { gunzipIfNeeded, type SizeLimit, tooLarge } from '../../aws/download.ts';
import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { LIMITS } from '../../contract/limits.ts';
import { readYaml } from '../../kube/parsing/yaml/read.ts';
import { Failure } from '../../runtime/errors.ts';

const DEEPEST_SUBCHART = 20;

export const CHART_LIMIT: SizeLimit = {
  what: 'the chart',
  maxBytes: LIMITS.chartBytes,
  wayOut: 'Leave files out with .helmignore, or install its subcharts as releases of their own',
};

export interface Chart {
  /** Chart.yaml, with the dependencies of an old chart's requirements.yaml. */
  metadata: JsonObject;
  name: string;
  defaults: JsonObject;
  /** By path from the chart's root, without those of subcharts. */
  files: Map<string, Buffer>;
  subcharts: Chart[];
}

export interface ChartArchive {
  chart: Chart;
  /** Gzipped, as Helm wants it. */
  bytes: Buffer;
}

/** One allowance for the archive and every archive inside it. */
interface Reading {
  what: string;
  bytesLeft: number;
}

/** `what` is such as `the chart s3://charts/app.tgz`. */
export function readArchive(bytes: Buffer, what: string): ChartArchive {
  const reading = { what, bytesLeft: LIMITS.chartBytes };
  const chart = chartOf(unpack(bytes, reading), reading, 0);
  return { chart, bytes: isGzip(bytes) ? bytes : gzipSync(bytes, { level: 1 }) };
}

/** Whether any template or value holds `pattern`. It stands in for a rendering, which would cost a run of Helm. */
export function mentions({ files, subcharts }: Chart, pattern: RegExp): boolean {
  const sources = [...files].filter(([path]) => !/^crds\/|\.md$/.test(path));
  return sources.some(([, data]) => pattern.test(data.toString())) || subcharts.some((sub) => mentions(sub, pattern));
}

function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function unpack(bytes: Buffer, reading: Reading): Map<string, Buffer> {
  const tar = gunzipIfNeeded(bytes, { ...CHART_LIMIT, what: reading.what });
  reading.bytesLeft -= tar.length;
  if (reading.bytesLeft < 0) throw new Failure(tooLarge(reading.what, CHART_LIMIT, ' with its subcharts'));
  if (tar.toString('latin1', 257, 262) !== 'ustar') throw unusable(reading, 'it is not a .tgz archive');

  const files = new Map<string, Buffer>();
  try {
    // The ratio keeps the reader from undoing a second layer of compression, past our limit.
    for (const entry of entriesSync(tar, { strict: true, maxDecompressionRatio: 1 })) {
      if (entry.type !== 'Directory') files.set(pathInChart(entry.path, reading), Buffer.from(entry.bytes()));
    }
  } catch (error) {
    throw error instanceof Failure ? error : unusable(reading, 'the archive is damaged');
  }
  return files;
}

function pathInChart(path: string, reading: Reading): string {
  const inside = posix.normalize(path.split(/[\\/]/).slice(1).join('/'));
  if (/^(\.$|\.\.|\/)/.test(inside)) throw unusable(reading, 'it has a file outside its one top folder');
  return inside;
}

function chartOf(allFiles: Map<string, Buffer>, reading: Reading, depth: number): Chart {
  if (depth > DEEPEST_SUBCHART) throw unusable(reading, `its subcharts nest deeper than ${DEEPEST_SUBCHART} levels`);
  const files = new Map<string, Buffer>();
  const folders = new Map<string, Map<string, Buffer>>();
  const subcharts: Chart[] = [];
  for (const [path, data] of allFiles) {
    const [, name, rest] = /^charts\/([^/_.][^/]*)(?:\/(.+))?$/s.exec(path) ?? [];
    if (!name) files.set(path, data);
    else if (rest) folders.set(name, (folders.get(name) ?? new Map()).set(rest, data));
    else if (name.endsWith('.tgz')) subcharts.push(chartOf(unpack(data, reading), reading, depth + 1));
  }
  for (const folder of folders.values()) subcharts.push(chartOf(folder, reading, depth + 1));

  const read = (path: string): JsonObject => {
    const [first] = readYaml(files.get(path)?.toString() ?? '', `${path} of ${reading.what}`);
    return isJsonObject(first?.value) ? first.value : {};
  };
  const metadata = { ...read('requirements.yaml'), ...read('Chart.yaml') };
  if (!metadata.name) throw unusable(reading, `${depth ? 'a subchart' : 'it'} has no Chart.yaml with a name`);
  return { metadata, name: String(metadata.name), defaults: read('values.yaml'), files, subcharts };
}

function unusable({ what }: Reading, why: string): Failure {
  return new Failure(`Cannot use ${what}: ${why}. Give an archive as "helm package" writes it`);
}
