import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { IgnoreStrategy, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { unzipSync } from 'fflate';
import { namesAChart } from '../../lambdas/contract/chart-source.ts';
import { LIMITS, MIB } from '../../lambdas/contract/limits.ts';
import { mistake } from '../mistake.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { addAsset } from './asset.ts';
import { tarOf } from './tar.ts';

/** The `Chart` property: as given, or the URL of an asset for a local folder or archive. */
export function chartSource(scope: Construct, provider: IKubeProvider, chart: string, repoUrl?: string): string {
  if (!chart) throw mistake(scope, 'Set chart');
  if (repoUrl || Token.isUnresolved(chart)) return chart;
  const path = resolve(chart);
  // A folder wins over the archived chart of the same name, such as stable/grafana.
  if (!existsSync(path)) {
    const problem = namesAChart({ Chart: chart });
    if (!problem) return chart;
    throw mistake(scope, `chart "${chart}" is no URL, and ${path} does not exist. A chart's name needs repoUrl`);
  }
  const archive = statSync(path).isDirectory() ? packFolder(scope, path) : unpackArchive(scope, path);
  if (archive.length > LIMITS.chartBytes)
    throw mistake(scope, `${path} is over the limit of ${LIMITS.chartBytes / MIB} MiB`);
  return addAsset(scope, provider, 'tgz', archive);
}

/** A chart's folder as `aws-s3-assets` zips it. */
function unzipFolder(path: string): Buffer {
  const files = Object.entries(unzipSync(readFileSync(path))).filter(([name]) => !name.endsWith('/'));
  return tarOf(files.map(([name, content]) => [`chart/${name}`, content]));
}

function unpackArchive(scope: Construct, path: string): Buffer {
  try {
    return /\.zip$/i.test(path) ? unzipFolder(path) : gunzipSync(readFileSync(path));
  } catch {
    throw mistake(scope, `${path} is not a chart folder or a chart archive (.tgz)`);
  }
}

/** The files that `helm package` would pick. */
function packFolder(scope: Construct, folder: string): Buffer {
  if (!existsSync(join(folder, 'Chart.yaml'))) throw mistake(scope, `${folder} has no Chart.yaml`);
  const ignoreFile = join(folder, '.helmignore');
  const rules = existsSync(ignoreFile) ? readFileSync(ignoreFile, 'utf8').split(/\r?\n/) : [];
  const ignore = IgnoreStrategy.git(folder, ['.git', 'templates/.?*', ...rules]);
  return tarOf(filesIn(folder, '', ignore).map((file) => [`chart/${file}`, readFileSync(join(folder, file))]));
}

function filesIn(root: string, prefix: string, ignore: IgnoreStrategy): string[] {
  const names = readdirSync(join(root, prefix)).sort();
  return names.flatMap((name) => {
    const path = join(root, prefix, name);
    if (ignore.ignores(path)) return [];
    return statSync(path).isDirectory() ? filesIn(root, `${prefix}${name}/`, ignore) : [`${prefix}${name}`];
  });
}
