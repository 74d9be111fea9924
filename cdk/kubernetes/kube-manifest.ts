import { Construct } from 'constructs';
import { isJsonObject } from '../../lambdas/contract/json.ts';
import { kubeManifest } from '../../lambdas/contract/kube-manifest.ts';
import { mistake, type PropNames, warnOfUnknownProps } from '../mistake.ts';
import { addCustomResource, attributeReader, ownerProperties } from './custom-resource.ts';
import { renderKustomization } from './kustomization.ts';
import { type Manifest, manifestSource } from './manifest-source.ts';
import { OWNER_PROPS, type OwnerProps } from './props.ts';

/** An entry of `aws-auth`. */
export interface UserMapping {
  /** IAM roles and users. */
  readonly arns: string[];
  /**
   * Their Kubernetes groups.
   * @default - none
   */
  readonly groups?: string[];
  /**
   * Their Kubernetes user name.
   * @default - the ARN
   */
  readonly username?: string;
}

export interface KubeManifestProps extends OwnerProps {
  /**
   * The objects. A large manifest with no tokens or secret references becomes an asset.
   * @default - `kustomization`, `url` or `users` is set
   */
  readonly manifest?: Manifest;
  /**
   * A local folder with a `kustomization.yaml`. Synth renders it as `manifest`, with the `kustomize` or `kubectl` on PATH.
   * @default - none
   */
  readonly kustomization?: string;
  /**
   * A manifest at `s3://`, `https://` or `http://`. Grant the provider read access to an S3 object.
   * @default - `manifest` or `users` is set
   */
  readonly url?: string;
  /**
   * The SHA-256 of the file at `url`.
   * @default - not pinned
   */
  readonly sha256?: string;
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
   * Entries to merge into `aws-auth`.
   * @default - none
   */
  readonly users?: UserMapping[];
}

const PROPS: PropNames<KubeManifestProps> = {
  ...OWNER_PROPS,
  manifest: true,
  kustomization: true,
  url: true,
  sha256: true,
  ignoreFields: true,
  recreate: true,
  users: true,
};

/** Kubernetes objects that the stack owns. */
export class KubeManifest extends Construct {
  /** The first object's API path. */
  readonly ref: string;
  /** The first object's name, which is generated when the manifest gives none. */
  readonly objectName: string;
  /** The first object's namespace; empty for a cluster-wide object. */
  readonly objectNamespace: string;
  /** The first object's UID. */
  readonly uid: string;
  readonly #readAttribute: (name: string) => string;

  constructor(scope: Construct, id: string, props: KubeManifestProps) {
    super(scope, id);
    warnOfUnknownProps(this, props, PROPS);
    const { kustomization, url, sha256 } = props;
    const sources = Object.entries({
      manifest: props.manifest,
      kustomization,
      'url and sha256': url || sha256 || undefined,
    });
    const [one, other] = sources.flatMap(([name, value]) => (value === undefined ? [] : name));
    if (other) throw mistake(this, `Set ${one}, or ${other}, not both`);
    const manifest = kustomization === undefined ? props.manifest : renderKustomization(this, kustomization);
    const resource = addCustomResource(this, kubeManifest, props, {
      ...(manifest === undefined ? { Url: url, Sha256: sha256 } : manifestSource(this, props.provider, manifest)),
      IgnoreFields: props.ignoreFields,
      Recreate: props.recreate,
      Users: props.users?.map(({ arns, groups, username }) => ({ Arns: arns, Groups: groups, Username: username })),
      ...ownerProperties(props),
    });
    const [first] = [manifest].flat();
    this.#readAttribute = attributeReader(resource, kubeManifest, props, isJsonObject(first) ? `${first.kind}/` : '');
    // It may be handed around, as in `names.map(it.attribute)`.
    this.attribute = this.attribute.bind(this);
    this.ref = resource.ref;
    this.objectName = this.attribute('name');
    this.objectNamespace = this.attribute('namespace');
    this.uid = this.attribute('uid');
  }

  /** One of `attributes`, or an object's name by kind and position, such as `ConfigMap0`. */
  attribute(name: string): string {
    return this.#readAttribute(name);
  }
}
