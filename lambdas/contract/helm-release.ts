import * as z from 'zod/mini';
import { namesAChart } from './chart-source.ts';
import {
  ACCESS_OTHER_NAMES,
  accessProperties,
  namesACluster,
  objectSelector,
  ownershipProperties,
  timeoutProperties,
  triggerProperties,
  updateProperties,
  waitProperties,
} from './common.ts';
import {
  anyMap,
  defineContract,
  fileUrl,
  flag,
  listOf,
  matching,
  namespaceName,
  oneOf,
  optional,
  type PropertiesOf,
  text,
  urlOrReference,
  withDefault,
} from './fields.ts';
import { patchProperties } from './kube-patch.ts';
import { UNKNOWN_VALUE } from './plan.ts';
import { ANY_REFERENCE } from './secret-reference.ts';

const releaseName = matching(
  /^(?=.{1,53}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/,
  'a release name: at most 53 lower-case letters, digits, dashes and dots',
);

// Only the form: Helm reads the keys.
const KEYS = new RegExp(`-----BEGIN PGP PUBLIC KEY BLOCK-----|${ANY_REFERENCE.source}|${UNKNOWN_VALUE}`);
const keyring = text.check(
  z.refine(
    (value) => KEYS.test(value),
    'must be public keys as "gpg --export --armor" prints them, or a secret reference',
  ),
);

const name = z.optional(text);
const TARGET = '{Kind, Name, Namespace, Group, ApiVersion}';
const targetedPatch = z.strictObject(
  {
    Target: z.union(
      [
        objectSelector,
        z.strictObject(
          { Kind: matching(/./, 'a kind'), Name: name, Namespace: name, Group: name, ApiVersion: name },
          `must be ${TARGET}`,
        ),
      ],
      `must be Kind/name, or ${TARGET} with at least Kind`,
    ),
    ...patchProperties,
  },
  'must be {Target, Patch, PatchType}',
);

export const helmRelease = defineContract({
  types: ['Custom::HelmRelease', 'Custom::Helm'],
  summary: 'Installs, upgrades and uninstalls an ordinary Helm release.',
  properties: {
    Chart: optional(
      text,
      '`name` or `alias/name` with `RepoUrl`; an archive at `https://`, `http://` or `s3://`; `oci://host/path[:tag]`; or `stable/name`.',
    ),
    RepoUrl: optional(
      urlOrReference('s3|https?|oci', 'an https://, http://, s3:// or oci:// URL'),
      'An HTTP(S), `s3://` or `oci://` repository.',
    ),
    Version: optional(
      text,
      'A version or a range; `*` follows the latest. Default: the version that the release has, and for a new one the latest.',
    ),
    ChartBucket: optional(text, 'With `ChartKey`, an archive in S3.'),
    ChartKey: optional(text, "The archive's key in `ChartBucket`."),
    RepoCredentials: optional(
      z.strictObject(
        { Username: z.optional(text), Password: z.optional(text), CaBundle: z.optional(text) },
        'must be {Username, Password, CaBundle}',
      ),
      '`{Username, Password, CaBundle}`. Private and public ECR log in by themselves.',
    ),
    Keyring: optional(
      keyring,
      'OpenPGP public keys, as `gpg --export --armor` prints them, or a secret reference. The chart must be signed by one of them.',
    ),
    Name: optional(releaseName, 'Default: a stable name made from the stack and the logical id.'),
    Namespace: optional(namespaceName, "Created if missing. Default: the context's, else `default`."),
    ValueYaml: optional(text, 'Values as YAML or JSON text.'),
    CustomValueYaml: optional(fileUrl, 'The URL of a values file. It wins over `ValueYaml`.'),
    Values: optional(anyMap, 'A map whose top-level keys are `--set` paths. It wins over the other two.'),
    SkipSchemaValidation: withDefault(flag, false, "Do not check the values against the chart's `values.schema.json`."),
    Patches: optional(
      listOf(targetedPatch),
      'A list of `{Target, Patch, PatchType}` for the rendered objects. `Target` is `Kind/name` or ' +
        '`{Kind, Name, Namespace}`, and must match something. The other two are as in `Custom::KubePatch`.',
    ),
    ...updateProperties,
    ServerSideApply: optional(
      flag,
      '`false` applies as Helm 3 does; `true` needs Helm 4. Default: server-side for a new release, and then as before.',
    ),
    Wait: withDefault(flag, true, 'Wait until every object of the release is ready.'),
    ...waitProperties,
    Test: withDefault(flag, false, "Run the chart's tests once the release is ready. A rollback runs none."),
    SkipDeleteHooks: withDefault(
      flag,
      false,
      "Delete without the chart's `pre-delete` and `post-delete` hooks. Deploy it before the Delete.",
    ),
    Crds: withDefault(
      oneOf(['Create', 'Skip', 'Upgrade']),
      'Create',
      "What to do with the chart's `crds/`: `Create` the missing ones, `Skip` them, or `Upgrade` them too.",
    ),
    ...accessProperties,
    ...ownershipProperties,
    ...triggerProperties,
    ...timeoutProperties,
  },
  rules: [
    namesACluster,
    namesAChart,
    ({ ChartBucket, ChartKey }) => (!ChartBucket === !ChartKey ? undefined : 'ChartBucket and ChartKey go together'),
  ],
  otherNames: {
    Chart: ['ChartName', 'ChartUrl', 'ChartAsset', 'ChartAssetUrl'],
    RepoUrl: ['Repository', 'RepositoryUrl', 'Repo', 'ChartRepository'],
    Version: ['ChartVersion', 'AppVersion', 'TargetRevision'],
    RepoCredentials: ['RepositoryOptions', 'RepositoryUsername', 'RepositoryPassword', 'RepositoryCaFile'],
    Keyring: ['Verify'],
    Name: ['ReleaseName', 'Release'],
    Namespace: ['ReleaseNamespace', 'TargetNamespace'],
    CustomValueYaml: ['ValuesUrl', 'ValuesFile', 'ValueFiles', 'ValueOverrideUrl'],
    Values: ['Set', 'SetList', 'SetSensitive'],
    Patches: ['Patch', 'PostRender', 'PostRenderers'],
    IgnoreFields: ['IgnoreChanges', 'IgnoreDifferences'],
    Recreate: ['ForceUpdate'],
    Crds: ['SkipCrds'],
    TimeoutMinutes: ['Timeout'],
    ...ACCESS_OTHER_NAMES,
  },
  ref: 'The release name.',
  attributes: {
    Name: 'The release name.',
    Namespace: "The release's namespace.",
    Revision: 'The revision number.',
    ChartVersion: "The chart's version.",
    AppVersion: "The chart's `appVersion`.",
    '<Kind><n>': 'The name of each object in manifest order, such as `Service0`.',
    Truncated: '`true` when the response had no room for every `<Kind><n>`. High indexes go first.',
  },
});

export type HelmReleaseProperties = PropertiesOf<typeof helmRelease>;
