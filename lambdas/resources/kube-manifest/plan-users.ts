// `Users` in a plan. Each ARN's entry of aws-auth counts as an object, so that one which changes hands is a move.
import { canonicalJson, type JsonObject } from '../../contract/json.ts';
import type { ObjectChange, Plan, PlanCall } from '../../contract/plan.ts';
import type { KubeObject } from '../../kube/object.ts';
import { foreseeUsers, mappingsOf, type UsersChange } from '../../state/aws-auth/users.ts';
import { diffObjects, isUnknown } from '../plan/field-changes.ts';
import type { ManifestContext } from './ownership.ts';

const KIND = 'IAMIdentityMapping';

export async function planUsers(
  { step, client }: ManifestContext,
  change: UsersChange,
  mode: PlanCall['Plan'],
): Promise<Required<Pick<Plan, 'changes' | 'holds'>>> {
  const wanted = [...mappingsOf(change.users).keys()];
  const written = [...wanted, ...mappingsOf(step.oldProperties?.Users).keys()];
  const isSame = canonicalJson([change.users]) === canonicalJson([step.oldProperties?.Users]);
  // An ARN that is not known may be any of those that the resource has mapped.
  const isComparable = (arn: string): boolean =>
    isUnknown(arn) ? mode === 'diff' && !isSame : written.includes(arn) || !wanted.some(isUnknown);
  const entries = (await foreseeUsers(step, client, change)).filter(({ arn }) => isComparable(arn));
  const changes = entries.flatMap(({ arn, live, next }): ObjectChange[] => {
    const [from, to] = mode === 'diff' ? [live, next] : [next, live];
    const fields = to ? diffObjects(asObject(from), asObject(to)) : [];
    if (to && fields.length === 0) return [];
    const action = !to ? 'delete' : from || mode === 'drift' ? 'change' : 'create';
    const note = isUnknown(arn) ? 'in aws-auth. Its ARN is not known yet' : 'in aws-auth';
    return [{ object: `${KIND}/${arn}`, action, note, fields }];
  });
  return { changes, holds: wanted.map((arn) => `${KIND}/${arn}`) };
}

function asObject(entry: JsonObject | undefined): KubeObject | undefined {
  return entry && { apiVersion: '', kind: KIND, metadata: {}, username: entry.username, groups: entry.groups };
}
