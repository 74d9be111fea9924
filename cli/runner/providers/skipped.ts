// Resources that the sandbox does not make, and what `Ref` and `Fn::GetAtt` give for them.
import { type Json, stringifyJson } from '../../../lambdas/contract/json.ts';
import { placeholder } from '../../template/stand-ins.ts';
import { writtenName } from '../../template/written-name.ts';
import type { DesiredResource, Provider, ProviderResult } from '../types.ts';
import { arnOf, shapedLike, uuidOf } from './placeholders.ts';

type Described = Pick<DesiredResource, 'definition' | 'properties'>;

const KUBECONFIG_TYPES = ['Custom::KubeConfig', 'Custom::ConfigToS3'];

/** Custom types that make what one of AWS's own types does. */
const SAME_AS: Record<string, string> = {
  'AWSQS::EKS::Cluster': 'AWS::EKS::Cluster',
  'Custom::AWSCDK-EKS-Cluster': 'AWS::EKS::Cluster',
  'Custom::AWSCDKOpenIdConnectProvider': 'AWS::IAM::OIDCProvider',
  'AWS::SecretsManager::SecretTargetAttachment': 'AWS::SecretsManager::Secret',
};

const REF_IS_ARN =
  /::(ManagedPolicy|OIDCProvider|SNS::Topic|SecretsManager::Secret|Certificate|CertificateAuthority|StateMachine|LayerVersion|MSK::Cluster|APS::Workspace|ElasticLoadBalancingV2::\w+)$/;
const REF_IS_ID = /^AWS::(EC2|EFS|FSx|Route53)::(\w+)$/;

async function pretend(desired: DesiredResource): Promise<ProviderResult> {
  return { physicalId: refOf(desired) };
}

export const skippedProvider: Provider = { create: pretend, update: pretend, delete: async () => ({}) };

/** `Ref`, or an attribute. */
export function skippedValue(resource: Described, given?: ReadonlyMap<string, string>, attribute?: string): Json {
  const { logicalId } = resource.definition;
  const set = given?.get(attribute === undefined ? logicalId : `${logicalId}.${attribute}`);
  return set ?? (attribute === undefined ? refOf(resource) : attributeOf(resource, attribute));
}

function refOf(resource: Described): string {
  const { type, kind, name, logicalId } = identityOf(resource);
  if (KUBECONFIG_TYPES.includes(type)) return `s3://${name}/kubeconfig`;
  if (REF_IS_ARN.test(type)) return arnOf(type, name, logicalId);
  if (type === 'AWS::KMS::Key') return uuidOf(logicalId);
  const word =
    { 'AWS::SQS::Queue': 'QueueUrl', 'AWS::EC2::EIP': 'PublicIp' }[type] ?? (REF_IS_ID.test(type) ? `${kind}Id` : '');
  return shapedLike(word, logicalId, name) ?? writtenName(resource) ?? placeholder(logicalId);
}

function attributeOf(resource: Described, attribute: string): Json {
  const { type, kind, name, logicalId } = identityOf(resource);
  const { [attribute]: written } = resource.properties;
  if (type === 'Custom::AWSCDKCfnJson' && typeof written === 'string') return parsed(written);
  if (type === 'Custom::AWSCDKCfnJsonStringify' && written) return stringifyJson(written);
  if (typeof written === 'string' && type.startsWith('AWS::')) return written;
  if (attribute === 'Arn' || attribute === `${kind}Arn`) return arnOf(type, name, logicalId);
  if (attribute === 'Name' || attribute === `${kind}Name`) return name;
  if (attribute === 'Id' && !REF_IS_ID.test(type)) return refOf(resource);
  // What is the resource's own has the value that `Ref` gives.
  const isOwn = ['Id', 'GroupId', `${kind}Id`, `${kind}Url`, `${kind}Uri`].some(
    (own) => own.toLowerCase() === attribute.toLowerCase(),
  );
  const word = ['Id', 'Endpoint'].includes(attribute) ? kind + attribute : attribute;
  const isUrl = attribute !== 'Endpoint' || type === 'AWS::EKS::Cluster';
  const origin = isOwn ? logicalId : `${logicalId}-${attribute.replace(/Url$/, '')}`;
  return shapedLike(isUrl ? word : attribute, origin, isOwn ? name : undefined) ?? placeholder(logicalId, attribute);
}

function identityOf(resource: Described): Record<'type' | 'kind' | 'name' | 'logicalId', string> {
  const { logicalId, type: writtenType } = resource.definition;
  const type = SAME_AS[writtenType] ?? writtenType;
  const kind = type.replace(/.*::/, '');
  const name = writtenName(resource) ?? (type.startsWith('AWS::') && resource.properties[`${kind}Name`]);
  return { type, kind, logicalId, name: typeof name === 'string' ? name : placeholder(logicalId) };
}

/** A placeholder may stand where JSON wants quotes. */
function parsed(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
