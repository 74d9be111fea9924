// A worker plans one resource alone. Set against each other, a move or a rename is no deletion, and a last claim is one.
import type { ObjectChange, Plan } from '../../lambdas/contract/plan.ts';

export interface PlacedPlan extends Plan {
  resource: string;
  /** Objects of one name in two clusters have nothing to do with each other. */
  cluster: string;
}

export interface Reconciled {
  plan: PlacedPlan;
  changes: ObjectChange[];
  /** The resources that take over what this plan lets go. */
  heirs: string[];
}

export function reconcile(plans: PlacedPlan[]): Reconciled[] {
  const holders = new Map<string, string>();
  const letGo = new Set<string>();
  for (const { resource, cluster, holds = [], changes } of plans) {
    const written = changes.filter((change) => !isRemoval(change)).map(({ object }) => object);
    const removed = new Set(changes.filter(isRemoval).map(({ object }) => object));
    for (const object of [...holds, ...written])
      if (!removed.has(object)) holders.set(`${cluster} ${object}`, resource);
    for (const object of removed) letGo.add(`${resource} ${object}`);
  }

  const told = new Set<string>();
  const reconciled = plans.map((plan) => {
    const stack = plan.resource.replace(/[^/]*$/, '');
    const heirs = new Set<string>();
    const changes: ObjectChange[] = [];
    for (const { sharedWith = [], ...change } of withoutCoveredFields(plan, plans)) {
      const heir = isRemoval(change) ? holders.get(`${plan.cluster} ${change.object}`) : undefined;
      if (heir) {
        if (heir !== plan.resource) heirs.add(heir);
        continue;
      }
      const isLastClaim =
        sharedWith.length > 0 && sharedWith.every((other) => letGo.has(`${stack}${other} ${change.object}`));
      const outcome: ObjectChange = isLastClaim
        ? { object: change.object, action: 'delete', dependents: change.dependents, fields: [] }
        : change;
      const key = JSON.stringify([plan.cluster, outcome.object, outcome.action, outcome.fields]);
      if (!told.has(key)) changes.push(outcome);
      told.add(key);
    }
    return { plan, changes, heirs: [...heirs] };
  });
  return withEmptiedDeleted(reconciled);
}

/** A patch gives no field back that another patch of the deployment sets. */
function withoutCoveredFields(plan: PlacedPlan, all: PlacedPlan[]): ObjectChange[] {
  if (!plan.sets) return plan.changes;
  return plan.changes.flatMap((change) => {
    const isSetBy = ({ cluster, sets }: PlacedPlan, path: string): boolean =>
      cluster === plan.cluster && sets?.object === change.object && sets.paths.includes(path);
    const fields = change.fields.filter(
      ({ path }) => isSetBy(plan, path) || !all.some((other) => isSetBy(other, path)),
    );
    return fields.length === 0 && change.fields.length > 0 ? [] : [{ ...change, fields }];
  });
}

/** A Namespace or a CRD goes after all, when other resources delete everything that holds it. */
function withEmptiedDeleted(all: Reconciled[]): Reconciled[] {
  const deleted = new Set(
    all.flatMap(({ plan, changes }) =>
      changes.filter(({ action }) => action === 'delete').map(({ object }) => `${plan.cluster} ${object}`),
    ),
  );
  return all.map(({ plan, changes, heirs }) => {
    const judged = changes.map(({ heldBy, ...change }): ObjectChange => {
      const isEmptied = heldBy?.every((object) => deleted.has(`${plan.cluster} ${object}`));
      return isEmptied ? { ...change, action: 'delete', note: 'if the other resources have left it by then' } : change;
    });
    return { plan, changes: judged, heirs };
  });
}

function isRemoval({ action }: Pick<ObjectChange, 'action'>): boolean {
  return action === 'delete' || action === 'keep';
}
