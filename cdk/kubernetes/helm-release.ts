import type { SecretValue } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { helmRelease } from '../../lambdas/contract/helm-release.ts';
import { isJsonObject, stringifyJson } from '../../lambdas/contract/json.ts';
import { mistake, type PropNames, warn, warnOfUnknownProps } from '../mistake.ts';
import { chartSource } from './chart-source.ts';
import { addCustomResource, attributeReader, checkSize, ownerProperties } from './custom-resource.ts';
import { toJsonText } from './json-text.ts';
import { patchText } from './kube-patch.ts';
import { plainData } from './plain-data.ts';
import { OWNER_PROPS, type OwnerProps } from './props.ts';
import { allowPublicEcrLogin, PUBLIC_ECR } from './registries.ts';

/** How to log in to a chart repository or a registry. */
export interface RepoCredentials {
  /**
   * The user to log in as.
   * @default - anonymous
   */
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

/** Picks objects that a chart renders. */
export interface PatchTarget {
  /** Such as `Deployment`. */
  readonly kind: string;
  /**
   * The object's name.
   * @default - every object of the kind
   */
  readonly name?: string;
  /**
   * The object's namespace.
   * @default - any
   */
  readonly namespace?: string;
  /**
   * The API group, such as `apps`.
   * @default - any
   */
  readonly group?: string;
  /**
   * Such as `apps/v1`.
   * @default - any
   */
  readonly apiVersion?: string;
}

export interface ChartPatch {
  /** The objects to patch, also as `Kind/name`. The deployment fails if there is none. */
  readonly target: PatchTarget | string;
  /** An object; a list of operations for `json`; or either as YAML or JSON text. */
  readonly patch: string | object;
  /**
   * As in `kubectl patch --type`.
   * @default 'strategic'
   */
  readonly patchType?: 'strategic' | 'merge' | 'json';
}

export interface HelmReleaseProps extends OwnerProps {
  /** A name in `repoUrl`; a URL (`https://`, `http://`, `s3://`, `oci://`); `stable/name`; or a local folder or archive. */
  readonly chart: string;
  /**
   * An HTTP(S), `s3://` or `oci://` repository.
   * @default - `chart` is a URL or a local path
   */
  readonly repoUrl?: string;
  /**
   * A version or a range; `*` follows the latest.
   * @default - the version that the release has, and for a new one the latest
   */
  readonly version?: string;
  /**
   * For a private repository or registry.
   * @default - none; ECR logs in by itself
   */
  readonly repoCredentials?: RepoCredentials;
  /**
   * OpenPGP public keys, as `gpg --export --armor` prints them. The chart must be signed by one of them.
   * @default - no signature is checked
   */
  readonly keyring?: SecretValue | string;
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
  /**
   * Changes to the rendered objects, in order, for what the chart's values do not offer.
   * @default - none
   */
  readonly patches?: ChartPatch[];
  /**
   * JSON pointers that are set at creation and then left to others, such as `/spec/replicas`.
   * @default - none
   */
  readonly ignoreFields?: string[];
  /**
   * Delete and create an object whose immutable field changed.
   * @default false
   */
  readonly recreate?: boolean;
  /**
   * `false` applies as Helm 3 does; `true` needs Helm 4.
   * @default - server-side for a new release, and then as before
   */
  readonly serverSideApply?: boolean;
  /**
   * Do not check the values against the chart's `values.schema.json`.
   * @default false
   */
  readonly skipSchemaValidation?: boolean;
  /**
   * Run the chart's tests once the release is ready. A failure fails the deployment.
   * @default false
   */
  readonly test?: boolean;
  /**
   * Delete without the chart's `pre-delete` and `post-delete` hooks. Deploy it before the Delete.
   * @default false
   */
  readonly skipDeleteHooks?: boolean;
}

const PROPS: PropNames<HelmReleaseProps> = {
  ...OWNER_PROPS,
  chart: true,
  repoUrl: true,
  version: true,
  repoCredentials: true,
  keyring: true,
  releaseName: true,
  values: true,
  valuesUrl: true,
  crds: true,
  patches: true,
  ignoreFields: true,
  recreate: true,
  serverSideApply: true,
  skipSchemaValidation: true,
  test: true,
  skipDeleteHooks: true,
};
const PATCH_PROPS: PropNames<ChartPatch> = { target: true, patch: true, patchType: true };
const TARGET_PROPS: PropNames<PatchTarget> = { kind: true, name: true, namespace: true, group: true, apiVersion: true };

/** A Helm release that the stack owns. */
export class HelmRelease extends Construct {
  /** The name in `helm list`. */
  readonly releaseName: string;
  /** The release's namespace. */
  readonly namespace: string;
  /** The revision number. */
  readonly revision: string;
  /** The version of the chart that is installed. */
  readonly chartVersion: string;
  /** The chart's `appVersion`. */
  readonly appVersion: string;
  readonly #readAttribute: (name: string) => string;

  constructor(scope: Construct, id: string, props: HelmReleaseProps) {
    super(scope, id);
    warnOfUnknownProps(this, props, PROPS);
    const { provider, chart, repoUrl, repoCredentials: credentials } = props;
    const Chart = chartSource(this, provider, chart, repoUrl);
    if (props.keyring && Chart !== chart) {
      throw mistake(
        this,
        'keyring needs a chart from a URL or a repository: a local one is packed anew, which voids its signature',
      );
    }
    const resource = addCustomResource(this, helmRelease, props, {
      Chart,
      RepoUrl: repoUrl,
      Version: props.version,
      RepoCredentials: credentials && {
        Username: credentials.username,
        Password: textOf(credentials.password),
        CaBundle: credentials.caBundle,
      },
      Keyring: textOf(props.keyring),
      Name: props.releaseName,
      ValueYaml: this.#valuesText(props.values),
      CustomValueYaml: props.valuesUrl,
      Crds: props.crds,
      Patches: props.patches?.map((patch, index) => this.#patchEntry(patch, index)),
      IgnoreFields: props.ignoreFields,
      Recreate: props.recreate,
      ServerSideApply: props.serverSideApply,
      SkipSchemaValidation: props.skipSchemaValidation,
      Test: props.test,
      SkipDeleteHooks: props.skipDeleteHooks,
      ...ownerProperties(props),
    });
    if (props.adopt && !props.releaseName) {
      const advice = 'adopt is set without releaseName, so a second release is installed under a generated name';
      warn(this, 'adoptWithoutName', `${advice}. Set releaseName to the name in "helm list"`);
    }
    if (PUBLIC_ECR.test(repoUrl ?? chart)) allowPublicEcrLogin(provider);
    this.#readAttribute = attributeReader(resource, helmRelease, props);
    // It may be handed around, as in `names.map(it.attribute)`.
    this.attribute = this.attribute.bind(this);
    this.releaseName = resource.ref;
    this.namespace = this.attribute('Namespace');
    this.revision = this.attribute('Revision');
    this.chartVersion = this.attribute('ChartVersion');
    this.appVersion = this.attribute('AppVersion');
  }

  /** One of `attributes`, or an object's name by kind and position, such as `Service0`. */
  attribute(name: string): string {
    return this.#readAttribute(name);
  }

  #patchEntry(entry: ChartPatch, index: number): object {
    const { target, patch, patchType } = entry;
    warnOfUnknownProps(this, entry, PATCH_PROPS);
    if (typeof target === 'object') warnOfUnknownProps(this, target, TARGET_PROPS);
    return {
      Target:
        typeof target === 'object'
          ? {
              Kind: target.kind,
              Name: target.name,
              Namespace: target.namespace,
              Group: target.group,
              ApiVersion: target.apiVersion,
            }
          : target,
      Patch: patchText(this, `patches[${index}].patch`, patch, patchType),
      PatchType: patchType,
    };
  }

  #valuesText(values: object | undefined): string | undefined {
    if (values === undefined) return undefined;
    if (!isJsonObject(values)) throw mistake(this, 'values must be an object');
    const data = plainData(this, 'values', values);
    checkSize(this, 'values', stringifyJson(data));
    return toJsonText(this, data);
  }
}

function textOf(value: SecretValue | string | undefined): string | undefined {
  return typeof value === 'object' ? value.unsafeUnwrap() : value;
}
