import { isJsonObject, type JsonObject } from '../../lambdas/contract/json.ts';
import type { ResourceDefinition } from './template.ts';

type Described = { definition: ResourceDefinition; properties: JsonObject };

/** For these types `Ref` gives the name, which is known without making anything when the template sets it. */
const NAME_PROPERTIES: Record<string, string> = {
  'AWS::DynamoDB::Table': 'TableName',
  'AWS::ECR::Repository': 'RepositoryName',
  'AWS::EKS::Cluster': 'Name',
  'AWS::IAM::InstanceProfile': 'InstanceProfileName',
  'AWS::IAM::Role': 'RoleName',
  'AWS::Logs::LogGroup': 'LogGroupName',
  'AWS::S3::Bucket': 'BucketName',
  'AWS::SSM::Parameter': 'Name',
};

export function writtenName({ definition: { type }, properties }: Described): string | undefined {
  const { Config } = properties;
  const name =
    type === 'Custom::AWSCDK-EKS-Cluster' && isJsonObject(Config)
      ? Config.name
      : properties[NAME_PROPERTIES[type] ?? ''];
  return typeof name === 'string' ? name : undefined;
}
