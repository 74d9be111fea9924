// Every way to name a chart ends in one archive in memory. Helm itself never sees a URL or a credential.
import { download } from '../../aws/download.ts';
import { resolveSecrets } from '../../aws/secrets.ts';
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { Failure } from '../../runtime/errors.ts';
import { displayUrl } from '../../runtime/redactor.ts';
import type { Scope } from '../../runtime/resource.ts';
import { CHART_LIMIT, type ChartArchive, readArchive } from './archive.ts';
import type { Credentials } from './credentials.ts';
import type { RepositoryChart } from './repository.ts';

/** The archives of the two repositories that Helm once knew without being told. */
const ARCHIVED_REPOSITORY = /^(stable|incubator)\/(\w[\w.-]*)$/;

export type SourceProperties = Pick<
  HelmReleaseProperties,
  'Chart' | 'RepoUrl' | 'Version' | 'ChartBucket' | 'ChartKey' | 'RepoCredentials'
>;

export type ChartSource =
  | { kind: 'archive'; url: string }
  | { kind: 'registry'; url: string; version?: string }
  | ({ kind: 'repository' } & RepositoryChart);

export function sourceOf({ Chart = '', RepoUrl, Version, ChartBucket, ChartKey }: SourceProperties): ChartSource {
  if (ChartBucket) return { kind: 'archive', url: `s3://${ChartBucket}/${ChartKey}` };
  if (/^(s3|https?):\/\//.test(Chart)) return { kind: 'archive', url: Chart };
  if (Chart.startsWith('oci://')) return { kind: 'registry', url: Chart, version: Version };
  const [, archived, archivedName = ''] = ARCHIVED_REPOSITORY.exec(Chart) ?? [];
  if (archived && !RepoUrl) {
    return {
      kind: 'repository',
      repository: `https://charts.helm.sh/${archived}`,
      name: archivedName,
      version: Version,
    };
  }
  if (!RepoUrl || !/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(Chart)) {
    throw new Failure(
      `Chart "${displayUrl(Chart)}" cannot be found: give a chart's name together with RepoUrl, ` +
        'or an https://, http://, s3:// or oci:// URL',
    );
  }
  // What comes before a single slash is the alias that `helm repo add` would have given the repository.
  const name = Chart.replace(/^[^/]+\/(?=[^/]+$)/, '');
  if (!RepoUrl.startsWith('oci://')) return { kind: 'repository', repository: RepoUrl, name, version: Version };
  return { kind: 'registry', url: `${RepoUrl.replace(/\/$/, '')}/${name}`, version: Version };
}

export async function fetchChart(scope: Scope, properties: SourceProperties): Promise<ChartArchive> {
  const { Chart, RepoUrl, Version, ChartBucket, ChartKey, RepoCredentials } = properties;
  const given = await resolveSecrets(scope, { Chart, RepoUrl, Version, ChartBucket, ChartKey, RepoCredentials });
  const { Username, Password, CaBundle } = given.RepoCredentials ?? {};
  scope.redactor.add(Password);
  const credentials = { username: Username || undefined, password: Password || undefined, caBundle: CaBundle };
  const source = sourceOf(given);
  const what = `the chart ${source.kind === 'repository' ? source.name : displayUrl(source.url)}`;
  return readArchive(await pull(scope, source, credentials), what);
}

async function pull(scope: Scope, source: ChartSource, credentials: Credentials): Promise<Buffer> {
  switch (source.kind) {
    case 'archive':
      return download(scope, source.url, { ...CHART_LIMIT, ...credentials });
    case 'registry':
      return (await import('./oci.ts')).pullFromRegistry(scope, source.url, source.version, credentials);
    case 'repository':
      return (await import('./repository.ts')).pullFromRepository(scope, source, credentials);
  }
}
