// Resources that the sandbox does not make.
import { ACCOUNT_ID, REGION } from '../../sandbox/types.ts';
import { placeholder } from '../../template/stand-ins.ts';
import type { DesiredResource, Provider, ProviderResult } from '../types.ts';

type Described = Pick<DesiredResource, 'definition' | 'properties'>;

const KUBECONFIG_TYPES = ['Custom::KubeConfig', 'Custom::ConfigToS3'];

async function pretend(desired: DesiredResource): Promise<ProviderResult> {
  return { physicalId: skippedValue(desired) };
}

export const skippedProvider: Provider = { create: pretend, update: pretend, delete: async () => ({}) };

/** `Ref`, or an attribute. */
export function skippedValue(resource: Described, given?: ReadonlyMap<string, string>, attribute?: string): string {
  const { logicalId, type } = resource.definition;
  const set = given?.get(attribute === undefined ? logicalId : `${logicalId}.${attribute}`);
  if (set !== undefined) return set;
  if (attribute === undefined && KUBECONFIG_TYPES.includes(type)) return `s3://${placeholder(logicalId)}/kubeconfig`;
  if (attribute === undefined) return writtenName(resource) ?? placeholder(logicalId);
  if (attribute !== 'Arn') return placeholder(logicalId, attribute);
  // An ARN looks like one, since properties such as `Users` are checked for that.
  const [, service = 'custom', kind = 'resource'] = type.toLowerCase().split('::');
  return `arn:aws:${service}:${service === 'iam' ? '' : REGION}:${ACCOUNT_ID}:${kind}${service === 'lambda' ? ':' : '/'}${placeholder(logicalId)}`;
}

const NAME_PROPERTIES: Record<string, string> = {
  'AWS::DynamoDB::Table': 'TableName',
  'AWS::ECR::Repository': 'RepositoryName',
  'AWS::EKS::Cluster': 'Name',
  'AWS::IAM::Role': 'RoleName',
  'AWS::Logs::LogGroup': 'LogGroupName',
  'AWS::S3::Bucket': 'BucketName',
  'AWS::SSM::Parameter': 'Name',
};

/** For these types `Ref` gives the name, which is known without making anything when the template sets it. */
export function writtenName({ definition, properties }: Described): string | undefined {
  const name = properties[NAME_PROPERTIES[definition.type] ?? ''];
  return typeof name === 'string' ? name : undefined;
}
