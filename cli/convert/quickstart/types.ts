// The three registry types of the Quick Start, and what each becomes.
import { isScalar, Scalar } from 'yaml';
import type { Migration } from './migration.ts';
import { isPlainMap, literalOf, refNode, renameKey } from './nodes.ts';
import { migrateValues } from './values.ts';

export interface Counterpart {
  type: string;
  /** The old attributes by their new names, if those changed. An empty name is `Ref`. */
  attributes?: Record<string, string>;
  /** What `Ref` gives now, if that changed. */
  ref?: string;
  /** Whether it leaves something in the cluster, which must be retained and then adopted. */
  owns: boolean;
  rewrite(migration: Migration): void;
}

const OLD_DEFAULT_REPOSITORY = 'https://charts.helm.sh/stable';

export const COUNTERPARTS = new Map(
  Object.entries<Counterpart>({
    'AWSQS::Kubernetes::Resource': {
      type: 'Custom::KubeManifest',
      attributes: {
        Name: 'name',
        Namespace: 'namespace',
        ResourceVersion: 'resourceVersion',
        SelfLink: 'selfLink',
        Uid: 'uid',
        CfnId: '',
      },
      ref: "the first object's API path",
      owns: true,
      rewrite: warnOfGeneratedName,
    },
    'AWSQS::Kubernetes::Get': {
      type: 'Custom::KubeGet',
      attributes: { Response: 'Value', Id: '' },
      ref: 'the value',
      owns: false,
      rewrite: rewriteGet,
    },
    'AWSQS::Kubernetes::Helm': {
      type: 'Custom::HelmRelease',
      attributes: { ID: '', Name: 'Name', Namespace: 'Namespace' },
      ref: 'the release name',
      owns: true,
      rewrite: rewriteHelm,
    },
  }),
);

export function warnOfGeneratedName({ properties, warn }: Migration): void {
  const manifest: unknown = properties.get('Manifest', true);
  const text = isScalar(manifest) ? String(manifest.value) : 'name:';
  const isNamelessMap = isPlainMap(manifest) && !manifest.has('items') && !manifest.hasIn(['metadata', 'name']);
  if (isNamelessMap || text.includes('generateName') || !/\bname"?:/.test(text)) {
    warn('an object has a generated name. To take over the one that exists, write its name in the manifest');
  }
}

export function warnOfGeneratedRelease({ properties, warn }: Migration): void {
  if (properties.has('Name')) return;
  warn(
    'it has no Name. To take over the release that exists, set Name to what "helm list" shows, or a second is installed',
  );
}

/** The old provider put the path between a shell's double quotes, so templates escaped their own. */
export function rewriteGet({ properties }: Migration): void {
  const path = properties.get('JsonPath', true);
  if (isScalar(path)) path.value = String(path.value).replace(/\\(["\\])/g, '$1');
}

function rewriteHelm(migration: Migration): void {
  const { properties, parameter, warn } = migration;
  renameKey(properties, 'ClusterID', 'ClusterName');
  renameKey(properties, 'Repository', 'RepoUrl');
  renameKey(properties, 'TimeOut', 'TimeoutMinutes');
  if (!properties.has('RepoUrl') && literalOf(properties.get('Chart', true))?.includes('://') === false) {
    properties.set(new Scalar('RepoUrl'), new Scalar(OLD_DEFAULT_REPOSITORY));
  }
  if (properties.delete('VPCConfiguration')) {
    warn('VPCConfiguration is gone. Deploy the provider stack into those subnets instead');
  }
  if (properties.delete('KubeConfig')) {
    const name = parameter('KubeConfigPath', 'The s3:// URL of the kubeconfig that "cfn-kube kubeconfig" uploaded.');
    properties.set(new Scalar('KubeConfigPath'), refNode(name));
    warn(
      `a kubeconfig in Secrets Manager is not read. Upload it with "cfn-kube kubeconfig", and set the parameter ${name}`,
    );
  }
  warnOfGeneratedRelease(migration);
  rewriteRepositoryOptions(migration);
  migrateValues(migration);
}

function rewriteRepositoryOptions({ properties, warn }: Migration): void {
  const options = properties.get('RepositoryOptions');
  if (!options) return;
  renameKey(properties, 'RepositoryOptions', 'RepoCredentials');
  if (!isPlainMap(options)) {
    warn('RepoCredentials takes only Username, Password and CaBundle. Check what the function there gives');
    return;
  }
  const skipsChecks =
    options.has('InsecureSkipTLSVerify') && !/^false$/i.test(String(options.get('InsecureSkipTLSVerify')));
  options.delete('InsecureSkipTLSVerify');
  if (options.delete('CAFile') || skipsChecks) {
    warn("CAFile and InsecureSkipTLSVerify are gone. Put the repository's CA certificate in RepoCredentials.CaBundle");
  }
  if (options.items.length === 0) properties.delete('RepoCredentials');
}
