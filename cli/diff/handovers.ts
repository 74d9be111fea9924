// An old provider deletes by name, whoever has taken its objects over. Only a DeletionPolicy that is deployed stops it.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import type { Plan } from '../../lambdas/contract/plan.ts';
import { describeTarget, mayBeSame, type Target, targetOfLabel, targetsOf } from './targets.ts';

const TARGETS_NAMED = 3;

/** One of our resources, as it will be. */
export interface Holder {
  resource: string;
  type: string;
  properties: JsonObject;
  isNew: boolean;
  plan?: Plan;
}

/** Of one deployment, which may span an app's stacks. */
export class Handovers {
  readonly holders: Holder[] = [];
  /** What leaves under Retain. To adopt that is the migration as it should go. */
  readonly retained: Target[] = [];

  /** Why an old provider must not get to delete these, if one of ours holds any. */
  dangerOf(doomed: Target[]): string | undefined {
    const named = doomed.filter(({ name }) => name);
    for (const holder of this.holders) {
      const held = heldBy(holder).filter(({ name }) => name);
      const lost = named.filter((target) => held.some((other) => mayBeSame(target, other))).map(describeTarget);
      const more = lost.length > TARGETS_NAMED ? ` and ${lost.length - TARGETS_NAMED} more` : '';
      if (lost.length > 0)
        return `its old provider will delete ${lost.slice(0, TARGETS_NAMED).join(', ')}${more}, which ${holder.resource} adopts`;
    }
    // No template lists a release's objects.
    const isRelease = doomed.some(({ form }) => form === 'release');
    const suspects: Target[] = isRelease ? [...doomed, { form: 'object' }] : doomed;
    for (const holder of this.holders) {
      const unexplained = adoptedBy(holder).filter(
        (target) => !(target.name && this.retained.some((other) => other.name && mayBeSame(target, other))),
      );
      const lost = suspects.find((target) => unexplained.some((other) => mayBeSame(target, other)));
      if (lost)
        return `its old provider will delete ${describeTarget(lost)}, which may be what ${holder.resource} adopts`;
    }
    return undefined;
  }
}

function heldBy({ type, properties, plan }: Holder): Target[] {
  const written = targetsOf(type, properties);
  // A plan knows the namespaces that a template leaves open, and what a URL or a chart holds.
  const planned = plan?.holds?.map((label) => ({ ...targetOfLabel(label), cluster: written[0]?.cluster }));
  return planned
    ? [...planned, ...written.filter(({ form, name }) => form !== 'object' || name === 'aws-auth')]
    : written;
}

/** What it takes over in this deployment. */
function adoptedBy({ type, properties, isNew, plan }: Holder): Target[] {
  const written = targetsOf(type, properties);
  const adopts = isNew && String(properties.Adopt ?? false) !== 'false';
  if (!plan || written.some(({ form }) => form !== 'object')) return adopts ? written : [];
  return plan.changes.filter(({ adopted }) => adopted).map(({ object }) => targetOfLabel(object));
}
