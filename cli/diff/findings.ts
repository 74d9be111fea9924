// Collects what was found for each resource of a stack and its nested stacks.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import type { Plan } from '../../lambdas/contract/plan.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import type { ResourceDefinition } from '../template/template.ts';
import { NotPlannable } from './deployed.ts';
import { NoEchoValues } from './no-echo.ts';
import { type PlacedPlan, reconcile } from './reconcile.ts';
import type { ResourceDiff } from './types.ts';

export class Finding {
  readonly diff: ResourceDiff;
  readonly plans: PlacedPlan[] = [];
  deployedProperties: JsonObject | undefined;
  /** It is left out unless an object differs. */
  isTentative = false;

  constructor(diff: ResourceDiff) {
    this.diff = diff;
  }

  add(plan: Plan, { KubeConfigPath, KubeContext, ClusterName }: JsonObject): void {
    const cluster = JSON.stringify(KubeConfigPath ? [KubeConfigPath, KubeContext] : ClusterName);
    this.plans.push({ ...plan, resource: this.diff.resource, cluster });
  }
}

export class Findings {
  readonly noEcho: NoEchoValues;
  readonly #all: Finding[];
  readonly #path: string[];
  readonly #onStart: (resource: string) => void;

  constructor(onStart: (resource: string) => void, outer?: Findings, nestedStack = '') {
    this.#onStart = onStart;
    this.noEcho = outer?.noEcho ?? new NoEchoValues();
    this.#all = outer ? outer.#all : [];
    this.#path = outer ? [...outer.#path, nestedStack] : [];
  }

  get depth(): number {
    return this.#path.length;
  }

  inside(nestedStack: string): Findings {
    return new Findings(this.#onStart, this, nestedStack);
  }

  note(definition: ResourceDefinition, action: ResourceDiff['action'], note: string): void {
    this.#add(definition, action).diff.note = note;
  }

  /** A resource that cannot be planned does not stop the others. */
  async record(
    definition: ResourceDefinition,
    action: ResourceDiff['action'],
    fill: (finding: Finding) => Promise<void>,
  ): Promise<void> {
    const finding = this.#add(definition, action);
    this.#onStart(finding.diff.resource);
    try {
      await fill(finding);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const groundwork = this.#groundworkFor(error.message);
      if (groundwork) finding.diff.note = `it needs ${groundwork}, which is not there yet`;
      else if (error instanceof NotPlannable && action) finding.diff.note = error.message;
      else finding.diff.error = error.message;
    }
  }

  result(): ResourceDiff[] {
    const findings = this.#all.toSorted((a, b) => a.diff.resource.localeCompare(b.diff.resource));
    const reconciled = reconcile(findings.flatMap(({ diff, plans }) => (diff.action ? plans : [])));
    return findings.flatMap(({ diff, plans, deployedProperties, isTentative }) => {
      const own = reconciled.filter(({ plan }) => plans.includes(plan));
      const heirs = own.flatMap((entry) => entry.heirs);
      const mask = this.noEcho.masker(deployedProperties);
      const changes = (diff.action ? own : plans)
        .flatMap((entry) => entry.changes)
        .map((change) => ({ ...change, fields: change.fields.map(mask) }));
      if (isTentative && changes.length === 0 && !diff.error && !diff.note) return [];
      const note =
        diff.note ?? (heirs.length > 0 ? `what ${heirs.join(' and ')} takes over stays in the cluster` : undefined);
      return [{ ...diff, changes, note, error: diff.error && this.noEcho.redact(diff.error) }];
    });
  }

  #add({ logicalId, type }: ResourceDefinition, action: ResourceDiff['action']): Finding {
    const finding = new Finding({ resource: [...this.#path, logicalId].join('/'), type, action, changes: [] });
    this.#all.push(finding);
    return finding;
  }

  /** The Namespace or CRD, made earlier in this same update, that a failure speaks of. */
  #groundworkFor(reason: string): string | undefined {
    const changes = this.#all.flatMap(({ plans }) => plans).flatMap((plan) => plan.changes);
    return changes.find(({ object, action }) => {
      const [kind, name = ''] = object.split('/');
      if (action !== 'create') return false;
      if (kind === 'Namespace') return reason.includes(`"${name}" not found`);
      return kind === 'CustomResourceDefinition' && reason.includes(`${name.slice(name.indexOf('.') + 1)}/`);
    })?.object;
  }
}
