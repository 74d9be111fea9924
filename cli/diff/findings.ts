// Collects what was found for each resource of a stack and its nested stacks.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import type { ObjectChange, Plan, PlanFailure } from '../../lambdas/contract/plan.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { missingIn } from '../../lambdas/runtime/plan-failure.ts';
import { NotPlannable, PlanFailed, SureFailure } from '../stack/failures.ts';
import { NoEchoValues } from '../stack/no-echo.ts';
import type { ResourceDefinition } from '../template/template.ts';
import { type PlacedPlan, reconcile } from './reconcile.ts';
import type { ResourceDiff } from './types.ts';

export class Finding {
  readonly diff: ResourceDiff;
  readonly plans: PlacedPlan[] = [];
  deployedProperties: JsonObject | undefined;
  /** It is left out unless an object differs. */
  isTentative = false;
  /** The deployment would send the very request that is planned, into the same surroundings. */
  isExact = false;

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
  /** What the stacks that are deployed before this one would do. */
  readonly earlierChanges: ObjectChange[];
  readonly #all: Finding[];
  readonly #path: string[];
  readonly #onStart: (resource: string) => void;

  constructor(onStart: (resource: string) => void, outer?: Findings, nestedStack = '') {
    this.#onStart = onStart;
    this.noEcho = outer?.noEcho ?? new NoEchoValues();
    this.earlierChanges = outer?.earlierChanges ?? [];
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
      const groundwork = error instanceof PlanFailed && this.#groundworkFor(error.details);
      if (groundwork) finding.diff.note = `it needs ${groundwork}, which is not there yet`;
      else if (error instanceof NotPlannable && action) finding.diff.note = error.message;
      else {
        const isRefused = error instanceof PlanFailed && error.details.isRefusal && finding.isExact;
        finding.diff.error = error.message;
        finding.diff.willFail = isRefused || error instanceof SureFailure || undefined;
      }
    }
  }

  result(): ResourceDiff[] {
    const findings = this.#all.toSorted((a, b) => a.diff.resource.localeCompare(b.diff.resource));
    const reconciled = reconcile(findings.flatMap(({ diff, plans }) => (diff.action ? plans : [])));
    return findings.flatMap(({ diff, plans, deployedProperties, isTentative }) => {
      const own = reconciled.filter(({ plan }) => plans.includes(plan));
      const heirs = own.flatMap((entry) => entry.heirs);
      const mask = this.noEcho.masker(deployedProperties, !diff.action);
      const changes = (diff.action ? own : plans)
        .flatMap((entry) => entry.changes)
        .map((change) => ({ ...change, fields: change.fields.map(mask) }));
      if (isTentative && changes.length === 0 && !diff.error && !diff.note) return [];
      const note =
        diff.note ?? (heirs.length > 0 ? `what ${heirs.join(' and ')} takes over stays in the cluster` : undefined);
      const warnings = plans.flatMap((plan) => plan.warnings ?? []);
      return this.noEcho.redactAll([{ ...diff, changes, note, warnings: warnings.length > 0 ? warnings : undefined }]);
    });
  }

  #add({ logicalId, type }: ResourceDefinition, action: ResourceDiff['action']): Finding {
    const finding = new Finding({ resource: [...this.#path, logicalId].join('/'), type, action, changes: [] });
    this.#all.push(finding);
    return finding;
  }

  /** The Namespace or CRD, made earlier in this same deployment, that a plan failed for want of. */
  #groundworkFor({ reason, missing }: PlanFailure): string | undefined {
    // A provider from before `missing` gives only the text.
    const { namespaces, groups } = missing ?? missingIn(reason);
    const changes = this.#all.flatMap(({ plans }) => plans).flatMap((plan) => plan.changes);
    return [...this.earlierChanges, ...changes].find(({ object, action }) => {
      const [kind, name = ''] = object.split('/');
      if (action !== 'create') return false;
      if (kind === 'Namespace') return namespaces.includes(name);
      return kind === 'CustomResourceDefinition' && groups.includes(name.slice(name.indexOf('.') + 1));
    })?.object;
  }
}
