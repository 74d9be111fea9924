// Writes docs/reference.md from the contracts: `npm run generate`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Contract } from '../lambdas/contract/fields.ts';
import { CONTRACTS } from '../lambdas/contract/index.ts';
import { LIMITS, MIB } from '../lambdas/contract/limits.ts';
import { ROUTES } from '../lambdas/contract/routing.ts';
import { table } from './markdown.ts';
import { type JsonSchema, schemaOf } from './schemas.ts';

export const REFERENCE_FILE = join(import.meta.dirname, '..', 'docs', 'reference.md');

const INTRODUCTION = `<!-- Generated from lambdas/contract by \`npm run generate\`. Edit the contracts, not this file. -->

# Resource reference

The package also holds these definitions as JSON schemas, one for each type, in \`dist/schemas/\`.`;

const COMMON = `## Rules for every type

- A property set to \`""\` counts as not set, so a blank parameter can be passed straight through.
- An unknown property is logged by name and ignored. One that is a near miss of a real name, or another tool's name for
  it, fails with "did you mean". A rollback or a Delete never fails on one.
- A Kubernetes type needs \`KubeConfigPath\` or \`ClusterName\`.

### Secret references

Manifests, patches, values, repository credentials and a keyring may hold these references, alone or inside longer text.
The function reads them on Create and Update, with its own role. It never resolves them in downloaded files.

| Reference | Optional parts | The role needs |
|---|---|---|
| \`{{cfn-kube:secretsmanager:secret-id:SecretString:json-key:version-stage:version-id}}\` | All after \`secret-id\`, which is a name or an ARN | \`secretsmanager:GetSecretValue\` |
| \`{{cfn-kube:ssm-secure:parameter-name:version}}\` | \`version\` | \`ssm:GetParameter\` |

CloudFormation ignores these. Its own \`{{resolve:secretsmanager:...}}\` works too, and counts towards its limit of 60
references in a template. It refuses a template that has \`{{resolve:ssm-secure:...}}\` in a custom resource.

A value that is the base64 of text with a reference, as \`Fn::Base64\` makes it for a Secret's \`data\`, becomes the base64 of
that text with the secret.

CloudFormation sends no Update when a secret is rotated. Change \`Triggers\` to [roll it out](secret-rotation.md).`;

export function renderReference(): string {
  const overview = table(
    ['Type', '`ServiceToken`', 'Default timeout'],
    CONTRACTS.map(({ types: [type] }) => [
      `[\`${type}\`](#${type.replace('::', '').toLowerCase()})`,
      ROUTES[type].runsIn === 'helpers' ? 'the helpers function' : 'the gateway',
      `${ROUTES[type].defaultTimeoutMinutes} minutes`,
    ]),
  );
  return `${[INTRODUCTION, overview, COMMON, ...limits(), ...CONTRACTS.flatMap(section)].join('\n\n')}\n`;
}

function limits(): string[] {
  const rows = [
    ['A manifest, unpacked and with its YAML aliases expanded', `${LIMITS.manifestBytes / MIB} MiB`],
    ['Objects in one resource', LIMITS.objects.toLocaleString('en-US')],
    ['Values in one YAML or JSON text: list items and map entries', LIMITS.values.toLocaleString('en-US')],
    ["The same in a release's values", LIMITS.helmValues.toLocaleString('en-US')],
    ['Levels of nesting', String(LIMITS.nesting)],
    ['A chart', `${LIMITS.chartBytes / MIB} MiB`],
    ['A kubeconfig', `${LIMITS.kubeconfigBytes / MIB} MiB`],
  ];
  return [
    '### Limits',
    'Past one of these, the resource fails at once and names it.',
    table(['What', 'At most'], rows),
  ];
}

function section(contract: Contract): string[] {
  const [type, ...aliases] = contract.types;
  const { properties = {}, required = [] } = schemaOf(contract);
  const rows = Object.entries(properties as Record<string, JsonSchema>).map(([name, field]) => [
    `\`${name}\``,
    required.includes(name)
      ? 'required'
      : field.default === undefined || field.default === ''
        ? ''
        : `\`${field.default}\``,
    field.description ?? '',
  ]);
  const attributes = Object.entries(contract.attributes).map(([name, meaning]) => [`\`GetAtt ${name}\``, meaning]);
  return [
    `## ${type}`,
    [contract.summary, ...aliases.map((alias) => `\`${alias}\` is the same type.`)].join(' '),
    table(['Property', 'Default', 'Meaning'], rows),
    table(['Returns', 'Value'], [['`Ref`', contract.ref], ...attributes]),
  ];
}

if (import.meta.main) writeFileSync(REFERENCE_FILE, renderReference());
