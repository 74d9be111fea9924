// The ways to name a chart. The worker, `lint` and the constructs all go by this.
import { UNKNOWN_VALUE } from './plan.ts';
import { ANY_REFERENCE, hasSecretReference } from './secret-reference.ts';

/** The archives of the two repositories that Helm once knew without being told. */
const ARCHIVED_REPOSITORY = /^(stable|incubator)\/(\w[\w.-]*)$/;
const CDK_TOKEN = '${Token[';

export const CHART_FORMS = "a chart's name together with RepoUrl, or an https://, http://, s3:// or oci:// URL";

export type ChartProperties = Partial<Record<'Chart' | 'RepoUrl' | 'Version' | 'ChartBucket' | 'ChartKey', string>>;

export type ChartSource =
  | { kind: 'archive'; url: string }
  | { kind: 'registry'; url: string; version?: string }
  | { kind: 'repository'; repository: string; name: string; version?: string };

/** Undefined when the properties name no chart. */
export function chartSourceOf(properties: ChartProperties): ChartSource | undefined {
  const { Chart = '', RepoUrl, Version: version, ChartBucket, ChartKey } = properties;
  if (ChartBucket) return { kind: 'archive', url: `s3://${ChartBucket}/${ChartKey}` };
  if (/^(s3|https?):\/\//.test(Chart)) return { kind: 'archive', url: Chart };
  if (Chart.startsWith('oci://')) return { kind: 'registry', url: Chart, version };
  if (!RepoUrl) {
    const [, archived, name] = ARCHIVED_REPOSITORY.exec(Chart) ?? [];
    return name ? { kind: 'repository', repository: `https://charts.helm.sh/${archived}`, name, version } : undefined;
  }
  if (!/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(Chart)) return undefined;
  // What comes before a single slash is the alias that `helm repo add` would have given the repository.
  const name = Chart.replace(/^[^/]+\/(?=[^/]+$)/, '');
  if (!RepoUrl.startsWith('oci://')) return { kind: 'repository', repository: RepoUrl, name, version };
  return { kind: 'registry', url: `${RepoUrl.replace(/\/$/, '')}/${name}`, version };
}

/** What only the deployment will tell passes here, and the worker checks it then. */
export function namesAChart({ Chart, RepoUrl, ChartBucket }: ChartProperties): string | undefined {
  if (!Chart) return ChartBucket ? undefined : 'Set Chart, or ChartBucket and ChartKey';
  if (isOpen(Chart)) return undefined;
  // In a construct, a property that has a token need not be text.
  const source = chartSourceOf({ Chart, RepoUrl: RepoUrl && String(RepoUrl), ChartBucket });
  return source ? undefined : `Chart must be ${CHART_FORMS}`;
}

function isOpen(chart: unknown): boolean {
  if (typeof chart !== 'string') return true;
  return (
    chart.includes(UNKNOWN_VALUE) || chart.includes(CDK_TOKEN) || ANY_REFERENCE.test(chart) || hasSecretReference(chart)
  );
}
