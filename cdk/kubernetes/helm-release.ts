import type { SecretValue } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { helmRelease } from '../../lambdas/contract/helm-release.ts';
import { isJsonObject, stringifyJson } from '../../lambdas/contract/json.ts';
import { mistake, type PropNames, warn, warnOfUnknownProps } from '../mistake.ts';
import { chartSource } from './chart-source.ts';
import { addCustomResource, attributeReader, checkSize, ownerProperties } from './custom-resource.ts';
import { toJsonText } from './json-text.ts';
import { OWNER_PROPS, type OwnerProps } from './props.ts';
import { allowPublicEcrLogin, PUBLIC_ECR } from './registries.ts';

/** How to log in to a chart repository or a registry. */
export interface RepoCredentials {
  /** @default - anonymous */
  readonly username?: string;
  /**
   * A reference that the worker resolves. Grant the provider read access to the secret.
   * @default - anonymous
   */
  readonly password?: SecretValue | string;
  /**
   * PEM certificates of a private authority.
   * @default - the public authorities
   */
  readonly caBundle?: string;
}

export interface HelmReleaseProps extends OwnerProps {
  /** A name in `repoUrl`; a URL (`https://`, `http://`, `s3://`, `oci://`); or a local folder or archive. */
  readonly chart: string;
  /**
   * An HTTP(S), `s3://` or `oci://` repository.
   * @default - `chart` is a URL or a local path
   */
  readonly repoUrl?: string;
  /**
   * A version or a range.
   * @default - the latest
   */
  readonly version?: string;
  /**
   * For a private repository or registry.
   * @default - none; ECR logs in by itself
   */
  readonly repoCredentials?: RepoCredentials;
  /**
   * The name in `helm list`.
   * @default - a stable name made from the stack and the logical id
   */
  readonly releaseName?: string;
  /**
   * Values, as in a values file: keys are literal and types are kept.
   * @default - the chart's
   */
  readonly values?: object;
  /**
   * The URL of a values file. It wins over `values`.
   * @default - none
   */
  readonly valuesUrl?: string;
  /**
   * What to do with the chart's `crds/`: create the missing ones, skip them, or upgrade them too.
   * @default 'Create'
   */
  readonly crds?: 'Create' | 'Skip' | 'Upgrade';
}

const PROPS: PropNames<HelmReleaseProps> = {
  ...OWNER_PROPS,
  chart: true,
  repoUrl: true,
  version: true,
  repoCredentials: true,
  releaseName: true,
  values: true,
  valuesUrl: true,
  crds: true,
};

/** A Helm release that the stack owns. */
export class HelmRelease extends Construct {
  readonly releaseName: string;
  readonly namespace: string;
  readonly revision: string;
  readonly chartVersion: string;
  readonly appVersion: string;
  /** One of `attributes`, or an object's name by kind and position, such as `Service0`. */
  readonly attribute: (name: string) => string;

  constructor(scope: Construct, id: string, props: HelmReleaseProps) {
    super(scope, id);
    warnOfUnknownProps(this, props, PROPS);
    const { provider, chart, repoUrl, repoCredentials: credentials } = props;
    const password = credentials?.password;
    const resource = addCustomResource(this, helmRelease, props, {
      Chart: chartSource(this, provider, chart, repoUrl),
      RepoUrl: repoUrl,
      Version: props.version,
      RepoCredentials: credentials && {
        Username: credentials.username,
        Password: typeof password === 'object' ? password.unsafeUnwrap() : password,
        CaBundle: credentials.caBundle,
      },
      Name: props.releaseName,
      ValueYaml: this.#valuesText(props.values),
      CustomValueYaml: props.valuesUrl,
      Crds: props.crds,
      ...ownerProperties(props),
    });
    if (props.adopt && !props.releaseName) {
      const advice = 'adopt is set without releaseName, so a second release is installed under a generated name';
      warn(this, 'adoptWithoutName', `${advice}. Set releaseName to the name in "helm list"`);
    }
    if (PUBLIC_ECR.test(repoUrl ?? chart)) allowPublicEcrLogin(provider);
    this.attribute = attributeReader(resource, helmRelease, props);
    this.releaseName = resource.ref;
    this.namespace = this.attribute('Namespace');
    this.revision = this.attribute('Revision');
    this.chartVersion = this.attribute('ChartVersion');
    this.appVersion = this.attribute('AppVersion');
  }

  #valuesText(values: object | undefined): string | undefined {
    if (values === undefined) return undefined;
    if (!isJsonObject(values)) throw mistake(this, 'values must be an object');
    const text = toJsonText(this, 'values', values);
    checkSize(this, 'values', stringifyJson(values));
    return text;
  }
}
