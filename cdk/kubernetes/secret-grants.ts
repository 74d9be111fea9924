// Warns of a secret that a resource refers to and the workers may not read, which would otherwise show only on AWS.
// Names are compared as IAM's patterns, with `*` for what only the deployment will tell. In doubt there is no warning.
import { type CfnResource, Stack } from 'aws-cdk-lib';
import { CfnManagedPolicy, CfnPolicy, CfnRole, type IRole } from 'aws-cdk-lib/aws-iam';
import { CfnSecret, CfnSecretTargetAttachment } from 'aws-cdk-lib/aws-secretsmanager';
import type { IConstruct } from 'constructs';
import { isJsonObject, type Json, type JsonObject, stringsIn } from '../../lambdas/contract/json.ts';
import { resourcesAround } from '../dependencies.ts';
import { warn } from '../mistake.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { WorkerRole } from '../provider/worker-role.ts';
import { referencesIn } from '../references.ts';
import { partsOf } from '../slots.ts';
import { unescaped } from './json-text.ts';

// As `parseReference` reads one, but its name may hold a `*` or a construct's path.
const REFERENCE = /\{\{(?:resolve|cfn-kube):(secretsmanager|ssm-secure):((?:arn:(?:[^:]*:){4}(?:secret:)?)?[^:}]+)/g;
const ARN_START = /^arn:(?:[^:]*:){4}(?:secret:|parameter)?/;
/** Stands for the region of a secret that the app makes. */
const IN_APP = 'arn:::app::secret:';

const SERVICES = {
  secretsmanager: { action: 'secretsmanager:GetSecretValue', noun: 'secret', suffix: '-??????' },
  'ssm-secure': { action: 'ssm:GetParameter', noun: 'parameter', suffix: '' },
};

export function warnOfMissingGrants(scope: IConstruct, provider: IKubeProvider, properties: unknown): void {
  const validate = (): string[] => {
    const references = [...stringsIn(asPatterns(scope, properties))].flatMap((text) => [...text.matchAll(REFERENCE)]);
    const statements = references.length > 0 ? statementsOf(provider) : undefined;
    if (!statements) return [];
    for (const [, service, id = ''] of references) {
      // An imported role may have been granted elsewhere whatever the app does not make.
      if (!(provider.grantPrincipal instanceof WorkerRole) && !id.startsWith(IN_APP)) continue;
      const { action, noun, suffix } = SERVICES[service as keyof typeof SERVICES];
      const name = nameIn(id);
      const isAllowed = statements.some(
        ({ Effect, Action = '*', Resource = '*' }) =>
          Effect === 'Allow' &&
          [...stringsIn(Action)].some((pattern) => mayMatch(pattern.toLowerCase(), action.toLowerCase())) &&
          [...stringsIn(Resource)].some((arn) => [name, name + suffix].some((it) => mayMatch(nameIn(arn), it))),
      );
      if (isAllowed) continue;
      const problem = `The provider may not read the ${noun} ${name.replace(/-\?{6}$/, '')}, so the deployment will fail`;
      warn(scope, 'secretNotGranted', `${problem}. Call ${noun}.grantRead(provider)`);
    }
    return [];
  };
  scope.node.addValidation({ validate });
}

/** Undefined when the workers have rights that the app does not show. */
function statementsOf(provider: IKubeProvider): JsonObject[] | undefined {
  const role = provider.grantPrincipal as IRole;
  if (!role.roleName) return undefined;
  const own = role.node.defaultChild;
  const hasOthers =
    own instanceof CfnRole ? own.stack.resolve(own.managedPolicyArns)?.length : role instanceof WorkerRole;
  if (hasOthers) return undefined;
  const name = asPatterns(role, role.roleName);
  return resourcesAround(provider).flatMap((policy: CfnResource) => {
    if (!(policy instanceof CfnPolicy || policy instanceof CfnManagedPolicy)) return [];
    if (![asPatterns(policy, policy.roles ?? [])].flat().includes(name)) return [];
    return [(asPatterns(policy, policy.policyDocument) as JsonObject | null)?.Statement ?? []].flat() as JsonObject[];
  });
}

/** `value` resolved, with text in the place of each function, which is the same from whichever stack it is seen. */
function asPatterns(scope: IConstruct, value: unknown): Json {
  const stack = Stack.of(scope);
  const targets = new Map(referencesIn(scope, value).map((it) => [JSON.stringify(stack.resolve(it)), it.target]));
  const convert = (item: Json): Json => {
    if (Array.isArray(item)) return item.map(convert);
    if (!isJsonObject(item)) return item;
    if (!Object.keys(item).some((key) => key === 'Ref' || key.startsWith('Fn::'))) {
      return Object.fromEntries(Object.entries(item).map(([key, inner]) => [key, convert(inner ?? null)]));
    }
    const texts = partsOf(item).map((part) =>
      isJsonObject(part) ? patternOf(targets.get(JSON.stringify(part))) : part,
    );
    return texts.join('');
  };
  return convert(unescaped(stack.resolve(value) ?? null));
}

function patternOf(target: IConstruct | undefined): string {
  if (target instanceof CfnRole) return target.node.addr;
  if (target instanceof CfnSecretTargetAttachment) return String(asPatterns(target, target.secretId));
  if (!(target instanceof CfnSecret)) return '*';
  const name = asPatterns(target, target.name) ?? target.node.path.replace(/\/Resource$/, '').replace(/[:}]/g, '');
  return `${IN_APP}${name}-??????`;
}

function nameIn(id: string): string {
  return id.replace(ARN_START, '').replace(/^\//, '');
}

function mayMatch(a: string, b: string): boolean {
  // With a wildcard in each, they can meet unless their beginnings differ.
  const [startA = '', startB = ''] = [a, b].map((pattern) => pattern.split('*')[0]);
  const hasSameStart = [...startA].every((it, at) => [it, '?', undefined].includes(startB[at]) || it === '?');
  const [isOpenA, isOpenB] = [a.includes('*'), b.includes('*')];
  if (startA.length === startB.length) return hasSameStart;
  return hasSameStart && (startA.length < startB.length ? isOpenA : isOpenB);
}
