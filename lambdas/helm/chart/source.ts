// Every way to name a chart ends in one archive in memory. Helm itself never sees a URL or a credential.
import { resolveSecrets } from '../../aws/secrets.ts';
import { CHART_FORMS, type ChartProperties, type ChartSource, chartSourceOf } from '../../contract/chart-source.ts';
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { Failure } from '../../runtime/errors.ts';
import { displayUrl } from '../../runtime/redactor.ts';
import type { Scope } from '../../runtime/resource.ts';
import { type ChartArchive, readArchive } from './archive.ts';
import type { Credentials } from './credentials.ts';
import { type Pulled, pullArchive } from './pulled.ts';

export type SourceProperties = ChartProperties & Pick<HelmReleaseProperties, 'RepoCredentials' | 'Keyring'>;

/** The contract could not check a chart that was a reference. */
export function sourceOf(properties: ChartProperties): ChartSource {
  const source = chartSourceOf(properties);
  if (!source) throw new Failure(`Chart "${displayUrl(properties.Chart ?? '')}" cannot be found: give ${CHART_FORMS}`);
  return source;
}

export async function fetchChart(scope: Scope, properties: SourceProperties): Promise<ChartArchive> {
  const { Chart, RepoUrl, Version, ChartBucket, ChartKey, RepoCredentials } = properties;
  const given = await resolveSecrets(scope, { Chart, RepoUrl, Version, ChartBucket, ChartKey, RepoCredentials });
  const { Username, Password, CaBundle } = given.RepoCredentials ?? {};
  scope.redactor.add(Password);
  const credentials = { username: Username || undefined, password: Password || undefined, caBundle: CaBundle };
  const source = sourceOf(given);
  const what = `the chart ${source.kind === 'repository' ? source.name : displayUrl(source.url)}`;
  const pulled = await pull(scope, source, credentials);
  const archive = readArchive(pulled.bytes, what);
  if (properties.Keyring) {
    const { verifyChart } = await import('./provenance.ts');
    await verifyChart(scope, { pulled, chart: archive.chart, what }, await resolveSecrets(scope, properties.Keyring));
  }
  return archive;
}

async function pull(scope: Scope, source: ChartSource, credentials: Credentials): Promise<Pulled> {
  switch (source.kind) {
    case 'archive':
      return pullArchive(scope, source.url, credentials);
    case 'registry':
      return (await import('./oci.ts')).pullFromRegistry(scope, source.url, source.version, credentials);
    case 'repository':
      return (await import('./repository.ts')).pullFromRepository(scope, source, credentials);
  }
}
