// Made-up values in the shape of the real ones, so that they pass the patterns of a CRD or a chart's schema.
import { hash } from 'node:crypto';
import { ACCOUNT_ID, REGION } from '../../sandbox/types.ts';
import { HEX_MARK, placeholder } from '../../template/stand-ins.ts';

/** Never resolves, so nothing is sent to an address that we made up. */
const DOMAIN = `${REGION}.sandbox.invalid`;

/** How the name of an attribute, a parameter, an export or a type ends, and how EC2 and others start such an id. */
const ID_PREFIXES: [ending: RegExp, prefix: string][] = [
  [/(SecurityGroup|^Group)(Id)?s?$/i, 'sg'],
  [/Subnet\d*(Id)?s?$/i, 'subnet'],
  [/Vpc(Id)?$/i, 'vpc'],
  [/VpcEndpoint(Id)?$/i, 'vpce'],
  [/InternetGateway(Id)?$/i, 'igw'],
  [/NatGateway(Id)?$/i, 'nat'],
  [/TransitGateway(Id)?$/i, 'tgw'],
  [/RouteTable(Id)?$/i, 'rtb'],
  [/NetworkAcl(Id)?$/i, 'acl'],
  [/NetworkInterface(Id)?$/i, 'eni'],
  [/PrefixList(Id)?$/i, 'pl'],
  [/LaunchTemplate(Id)?$/i, 'lt'],
  [/CapacityReservation(Id)?$/i, 'cr'],
  [/AllocationId$/i, 'eipalloc'],
  [/(Image|Ami)Id$/i, 'ami'],
  [/InstanceId$/i, 'i'],
  [/VolumeId$/i, 'vol'],
  [/FileSystem(Id)?$/i, 'fs'],
  [/AccessPointId$/i, 'fsap'],
];

/** Every resource's name is put for `*`. Others are `arn:aws:service:region:account:kind/name`. */
const ARN_FORMS: Record<string, string> = {
  'AWS::S3::Bucket': 'arn:aws:s3:::*',
  'AWS::IAM::ManagedPolicy': `arn:aws:iam::${ACCOUNT_ID}:policy/*`,
  'AWS::IAM::InstanceProfile': `arn:aws:iam::${ACCOUNT_ID}:instance-profile/*`,
  'AWS::IAM::OIDCProvider': `arn:aws:iam::${ACCOUNT_ID}:oidc-provider/oidc.eks.${DOMAIN}/id/#`,
  'AWS::Route53::HostedZone': 'arn:aws:route53:::hostedzone/*',
  'AWS::SQS::Queue': regional('sqs', '*'),
  'AWS::SNS::Topic': regional('sns', '*'),
  'AWS::Lambda::Function': regional('lambda', 'function:*'),
  'AWS::Lambda::LayerVersion': regional('lambda', 'layer:*:1'),
  'AWS::Logs::LogGroup': regional('logs', 'log-group:*'),
  'AWS::SecretsManager::Secret': regional('secretsmanager', 'secret:*-AbCdEf'),
  'AWS::StepFunctions::StateMachine': regional('states', 'stateMachine:*'),
  'AWS::CertificateManager::Certificate': regional('acm', 'certificate/@'),
  'AWS::ACMPCA::CertificateAuthority': regional('acm-pca', 'certificate-authority/@'),
  'AWS::KMS::Key': regional('kms', 'key/@'),
  'AWS::APS::Workspace': regional('aps', 'workspace/ws-@'),
  'AWS::MSK::Cluster': regional('kafka', 'cluster/*/@-1'),
  'AWS::RDS::DBInstance': regional('rds', 'db:*'),
  'AWS::RDS::DBCluster': regional('rds', 'cluster:*'),
  'AWS::EFS::FileSystem': regional('elasticfilesystem', 'file-system/fs-#'),
  'AWS::WAFv2::WebACL': regional('wafv2', 'regional/webacl/*/@'),
  'AWS::ElasticLoadBalancingV2::LoadBalancer': regional('elasticloadbalancing', 'loadbalancer/app/*/#'),
  'AWS::ElasticLoadBalancingV2::Listener': regional('elasticloadbalancing', 'listener/app/*/#/#'),
  'AWS::ElasticLoadBalancingV2::TargetGroup': regional('elasticloadbalancing', 'targetgroup/*/#'),
};

function regional(service: string, resource: string): string {
  return `arn:aws:${service}:${REGION}:${ACCOUNT_ID}:${resource}`;
}

/** Seventeen digits, the same for the same origin. */
function hexId(origin: string): string {
  return HEX_MARK + hash('sha256', origin).slice(0, 17 - HEX_MARK.length);
}

export function uuidOf(origin: string): string {
  const digits = hash('sha256', origin);
  return `${HEX_MARK}0-${digits.slice(0, 4)}-4${digits.slice(4, 7)}-8${digits.slice(7, 10)}-${digits.slice(10, 22)}`;
}

export function arnOf(type: string, name: string, origin: string): string {
  const [, service = 'custom', kind = 'resource'] = type.toLowerCase().split('::');
  const usual = service === 'iam' ? `arn:aws:iam::${ACCOUNT_ID}:${kind}/*` : regional(service, `${kind}/*`);
  const parts: Record<string, string> = { '*': name, '#': hexId(origin), '@': uuidOf(origin) };
  return (ARN_FORMS[type] ?? usual).replace(/[*#@]/g, (sign) => parts[sign] ?? '');
}

/** A value of the kind that `word` suggests, such as `VpcId` or `Endpoint.Port`. Undefined if it suggests none. */
export function shapedLike(word: string, origin: string, name: string = placeholder(origin)): string | undefined {
  const plain = word.replace(/[^A-Za-z0-9]/g, '');
  const ends = (ending: RegExp): boolean => ending.test(plain);
  if (ends(/Arn$/i)) {
    const kind = plain.slice(0, -3).toLowerCase();
    const types = ['AWS::IAM::Role', 'AWS::IAM::User', 'AWS::EKS::Cluster', ...Object.keys(ARN_FORMS)];
    const type = types.find((candidate) => kind.endsWith(candidate.replace(/.*::(Managed)?/, '').toLowerCase()));
    return arnOf(type ?? '', name, origin);
  }
  const [, prefix] = ID_PREFIXES.find(([ending]) => ends(ending)) ?? [];
  if (prefix) return `${prefix}-${hexId(origin)}`;
  if (ends(/HostedZone(Name)?Id$/i)) return `Z${hexId(origin).toUpperCase()}`;
  if (ends(/KeyId$/i)) return uuidOf(origin);
  if (ends(/AccountId$/i)) return ACCOUNT_ID;
  if (ends(/AvailabilityZone(Name)?$/i)) return `${REGION}a`;
  if (ends(/Ipv6Cidr(Block)?s?$/i)) return undefined;
  if (ends(/Cidr(Block)?$/i)) return '10.0.0.0/16';
  if (ends(/(Public|Private)Ip(Address)?$/i)) return '192.0.2.1';
  if (ends(/Port$/)) return '5432';
  if (ends(/QueueUrl$/i)) return `https://sqs.${REGION}.amazonaws.com/${ACCOUNT_ID}/${name}`;
  if (ends(/RepositoryUri$/i)) return `${ACCOUNT_ID}.dkr.ecr.${DOMAIN}/${name}`;
  if (ends(/Issuer(Url)?$/i))
    return `${ends(/Url$/i) ? 'https://' : ''}oidc.eks.${DOMAIN}/id/${hexId(origin).toUpperCase()}`;
  if (ends(/CertificateAuthorityData$/i)) return btoa(name);
  const host = `${placeholder(origin)}.${DOMAIN}`;
  if (ends(/(Url|ClusterEndpoint)$/i)) return `https://${host}`;
  return ends(/(Address|DnsName|DomainName|Endpoint)$/i) ? host : undefined;
}

/** For a parameter or an import. A parameter's type, such as `List<AWS::EC2::Subnet::Id>`, tells more than its name. */
export function placeholderFor(name: string, type = ''): string {
  const typed = /AWS::(?:EC2|Route53)::([\w:]+)/.exec(type)?.[1];
  const isList = type.includes('List');
  const word = typed ?? (isList ? name.replace(/s?(List)?$/i, '') : name);
  const one = (origin: string): string => shapedLike(word, origin) ?? placeholder(origin);
  if (!isList) return one(name);
  if (/(AvailabilityZone(::Name)?|AZ)$/.test(word)) return [...'abcdef'].map((zone) => REGION + zone).join();
  return [1, 2, 3].map((index) => (type === 'List<Number>' ? index : one(`${name}-${index}`))).join();
}
