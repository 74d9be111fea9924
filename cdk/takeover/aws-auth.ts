// The CDK writes aws-auth whole. Taken over like that, it would lose every entry that EKS or a person has added since,
// and lock those nodes out. So its mappings become `Users`, which are merged entry by entry.
import { type CfnResource, Lazy, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Json } from '../../lambdas/contract/json.ts';
import { propertiesOf } from '../cfn-resource.ts';
import { KubePatch } from '../kubernetes/kube-patch.ts';
import { mistake } from '../mistake.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { parseAround, partsOf } from '../slots.ts';

type Entry = { rolearn?: string; userarn?: string; username?: string; groups?: string[] };
type Mappings = { users: { Arns: Json[]; Username?: Json; Groups?: Json[] }[]; accounts: Json };

export function awsAuthMappings(
  resource: CfnResource,
  construct: Construct,
  provider: IKubeProvider,
): { Users: unknown; onAdopt(): void } {
  const { Manifest } = propertiesOf(resource);
  const { users, accounts } = mappingsIn(resource.stack.resolve(Manifest));
  refuseLockOut(resource, provider, users);
  // Read again at synth time, when the CDK sees which stacks the ARNs come from.
  const late = (part: keyof Mappings): string =>
    Token.asString(Lazy.uncachedAny({ produce: (context) => mappingsIn(context.resolve(Manifest))[part] }));
  const onAdopt = (): void => {
    if (accounts === '[]') return;
    const patch = new KubePatch(construct, 'Accounts', {
      provider,
      name: 'configmap/aws-auth',
      namespace: 'kube-system',
      patch: { data: { mapAccounts: late('accounts') } },
      restorePatch: { data: { mapAccounts: '[]' } },
    });
    patch.node.addDependency(resource);
  };
  return { Users: late('users'), onAdopt };
}

/** A provider that gets in through aws-auth could neither create that entry nor finish deleting it. */
function refuseLockOut(resource: CfnResource, provider: IKubeProvider, users: Mappings['users']): void {
  const own = provider.clusterRoleArn ?? (provider.grantPrincipal as { roleArn?: string }).roleArn;
  if (!own || provider.node.tryFindChild('AccessEntry')) return;
  const arn = JSON.stringify(resource.stack.resolve(own));
  if (!users.some(({ Arns }) => JSON.stringify(Arns[0]) === arn)) return;
  throw mistake(
    provider,
    'The provider gets into the cluster through aws-auth, so it cannot take that over. ' +
      "Give it cluster, in the cluster's stack, and neither clusterRole nor createAccessEntry",
  );
}

/** The manifest is JSON text that holds JSON text. */
function mappingsIn(manifest: Json): Mappings {
  return parseAround(partsOf(manifest), (text) => {
    const { mapRoles, mapUsers, mapAccounts } = JSON.parse(text)[0].data;
    const entries: Entry[] = [...JSON.parse(mapRoles), ...JSON.parse(mapUsers)];
    const users = entries.map(({ rolearn, userarn, username, groups }) => ({
      Arns: [rolearn ?? userarn ?? ''],
      Username: username,
      Groups: groups,
    }));
    return { users, accounts: mapAccounts };
  }) as Mappings;
}
