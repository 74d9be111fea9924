// Enough of IAM to judge the calls that the functions make. Whatever it does not know is an error, not an allow.
import type { AwsCall } from '../../cli/sandbox/index.ts';

const HERE = 'us-east-1:123456789012';
const S3_ACTIONS = {
  HeadObject: 'GetObject',
  GetObject: 'GetObject',
  PutObject: 'PutObject',
  DeleteObject: 'DeleteObject',
};

export function requestOf({ service, operation, url, body }: AwsCall) {
  const path = decodeURIComponent(url.pathname).split('/');
  if (service === 's3' && S3_ACTIONS[operation]) {
    return { action: `s3:${S3_ACTIONS[operation]}`, resource: `arn:aws:s3:::${path.slice(1).join('/')}` };
  }
  if (service === 'kms') {
    const { KeyId, CiphertextBlob, EncryptionContext } = JSON.parse(body.toString());
    // moto starts a ciphertext with its key's id.
    const resource = KeyId ?? `arn:aws:kms:${HERE}:key/${atob(CiphertextBlob).slice(0, 36)}`;
    return { action: `kms:${operation}`, resource, 'kms:EncryptionContext:QSContext': EncryptionContext.QSContext };
  }
  if (service === 'lambda') {
    const resource = path[3].startsWith('arn:') ? path[3] : `arn:aws:lambda:${HERE}:function:${path[3]}`;
    return { action: `lambda:${operation.replace(/^Invoke$/, 'InvokeFunction')}`, resource };
  }
  if (service === 'eks') return { action: `eks:${operation}`, resource: `arn:aws:eks:${HERE}:cluster/${path[2]}` };
  if (service === 'cloudformation')
    return { action: `cloudformation:${operation}`, resource: new URLSearchParams(body.toString()).get('StackName') };
  if (service === 'ec2' && operation.startsWith('Describe')) return { action: `ec2:${operation}`, resource: '*' };
  throw new Error(`No rule says what ${service} ${operation} needs`);
}

export function isAllowed(statements, request): boolean {
  const applies = ({ Action, Resource, Condition = {} }) =>
    Action.some((pattern) => matches(pattern, request.action)) &&
    Resource.some((pattern) => matches(pattern, request.resource)) &&
    Object.entries(Condition).every(([operator, keys]) => {
      if (!['StringEquals', 'ArnLike'].includes(operator)) throw new Error(`Unknown operator ${operator}`);
      return Object.entries(keys).every(([key, pattern]) => key in request && matches(pattern, request[key]));
    });
  const effects = statements.filter(applies).map(({ Effect }) => Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

function matches(pattern: string, text: string): boolean {
  return new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`).test(text);
}
