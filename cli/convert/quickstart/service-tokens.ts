// A template does not say which function a ServiceToken is, so each is judged, and the user is told how.
import { isMap, isNode, type YAMLMap } from 'yaml';
import { contractOf } from '../../../lambdas/contract/index.ts';
import { stringsIn } from '../../../lambdas/contract/json.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { isKubernetesType } from '../../template/resource-types.ts';
import { keysOf } from './nodes.ts';
import { OLD_LAMBDAS } from './old-lambdas.ts';

/** Each names a token as the report does, or a resource that has it. */
export interface TokenOverrides {
  oldToken?: string[];
  ourToken?: string[];
}

export interface ServiceToken {
  name: string;
  /** The resources that have it, of the types that the old Lambdas served too. */
  logicalIds: string[];
  isOurs: boolean;
  reason: string;
}

type Entry = [logicalId: string, body: YAMLMap];

/** The provider's output and export, and the parameter that `convert` adds. `HelmServiceToken` could be anyone's. */
const OUR_NAME = /\bServiceToken\d*\b|cfn-?kube/i;

export function judgeTokens(entries: Entry[], { oldToken = [], ourToken = [] }: TokenOverrides): ServiceToken[] {
  const shared = entries.filter(([, body]) => OLD_LAMBDAS.has(typeOf(body)));
  const names = [...new Set(shared.map(([, body]) => tokenOf(body)))];
  const resolve = (given: string): string => {
    const [, body] = shared.find(([logicalId]) => logicalId === given) ?? [];
    return body && !names.includes(given) ? tokenOf(body) : given;
  };
  const [old, ours] = [oldToken.map(resolve), ourToken.map(resolve)];

  const judge = (name: string, users: Entry[]): [isOurs: boolean, reason: string] => {
    if (old.includes(name) && ours.includes(name)) throw new Failure(`${name} is both an --old-token and --our-token`);
    if (old.includes(name) || ours.includes(name)) return [ours.includes(name), 'as you said'];
    const [feature] = users.flatMap(ourFeaturesIn);
    if (feature) return [true, `since ${feature}`];
    return OUR_NAME.test(name) ? [true, 'by its name'] : [false, 'since nothing shows otherwise'];
  };
  return names.map((name) => {
    const hasIt = ([, body]: Entry): boolean => tokenOf(body) === name;
    const [isOurs, reason] = judge(name, entries.filter(hasIt));
    return { name, logicalIds: shared.filter(hasIt).map(([logicalId]) => logicalId), isOurs, reason };
  });
}

/** `tokens` are those of every template that was converted. */
export function refuseUnknownTokens(tokens: ServiceToken[], { oldToken = [], ourToken = [] }: TokenOverrides): void {
  const known = tokens.flatMap(({ name, logicalIds }) => [name, ...logicalIds]);
  const stray = [...oldToken, ...ourToken].find((given) => !known.includes(given));
  if (stray === undefined) return;
  const names = [...new Set(tokens.map(({ name }) => name))];
  const hint = names.length > 0 ? `. The template has ${names.join(', ')}` : '';
  throw new Failure(`${stray} is not the ServiceToken of a Custom::KubeManifest, Helm or KubeGet${hint}`);
}

export function describeToken({ name, logicalIds, isOurs, reason }: ServiceToken): string {
  const [owner, flag] = isOurs ? ["cfn-kube's", '--old-token'] : ['an old Lambda', '--our-token'];
  const argument = /^[\w.:/-]+$/.test(name) ? name : logicalIds[0];
  return `The token ${name} (${logicalIds.join(', ')}) is taken for ${owner}, ${reason}. If it is not, add ${flag} ${argument}`;
}

/** What the old Lambdas did not know. */
function ourFeaturesIn([logicalId, body]: Entry): string[] {
  const [type, properties] = [typeOf(body), body.get('Properties')];
  const old = OLD_LAMBDAS.get(type);
  if (!old) return isKubernetesType(type) ? [`${logicalId} is a ${type}`] : [];
  const known = contractOf(type)?.properties ?? {};
  return (isMap(properties) ? keysOf(properties) : [])
    .filter((name) => Object.hasOwn(known, name) && !old.properties.includes(name))
    .map((name) => `${logicalId} has ${name}`);
}

function typeOf(body: YAMLMap): string {
  return String(body.get('Type'));
}

/** The same for a function's short and long forms. */
function tokenOf(body: YAMLMap): string {
  const token = body.getIn(['Properties', 'ServiceToken'], true);
  return [...stringsIn(isNode(token) ? token.toJSON() : token)].join('.');
}
