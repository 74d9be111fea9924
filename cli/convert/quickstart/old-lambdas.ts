// The Quick Start's first Lambdas served three of the types that we serve, so only the ServiceToken has to change.
import type { Migration } from './migration.ts';
import { type Counterpart, rewriteGet, warnOfGeneratedName, warnOfGeneratedRelease } from './types.ts';

interface OldLambda extends Counterpart {
  /** What some version of it read. Any other property of our contract shows that a resource is on our provider. */
  properties: string[];
}

const SHARED = ['KubeConfigPath', 'KubeConfigKmsContext', 'ClusterName'];
const CHART = ['Chart', 'RepoUrl', 'Version', 'ChartBucket', 'ChartKey'];

const LAMBDAS: OldLambda[] = [
  {
    type: 'Custom::KubeManifest',
    properties: [...SHARED, 'Manifest', 'Url', 'Users'],
    owns: true,
    rewrite: warnOfGeneratedName,
  },
  {
    type: 'Custom::KubeGet',
    properties: [...SHARED, 'Namespace', 'Name', 'JsonPath', 'Timeout', 'ResponseKey'],
    owns: false,
    rewrite: rewriteGet,
  },
  {
    type: 'Custom::Helm',
    properties: [...SHARED, ...CHART, 'Namespace', 'Name', 'Values', 'ValueYaml', 'CustomValueYaml', 'TimeoutMinutes'],
    owns: true,
    rewrite: checkRelease,
  },
];

export const OLD_LAMBDAS = new Map(LAMBDAS.map((lambda) => [lambda.type, lambda]));

function checkRelease(migration: Migration): void {
  warnOfGeneratedRelease(migration);
  migration.warn('the old Lambda ran Helm 2. Convert the release with "helm 2to3" first, or it cannot be taken over');
}
