// Collects what was found for each resource of a stack and its nested stacks.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import type { ObjectChange, Plan, PlanFailure } from '../../lambdas/contract/plan.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { NotPlannable, PlanFailed, SureFailure } from '../stack/failures.ts';
import { NoEchoValues } from '../stack/no-echo.ts';
import type { ResourceDefinition } from '../template/template.ts';
import { Handovers } from './handovers.ts';
import { type PlacedPlan, reconcile } from './reconcile.ts';
import { describeTarget, type Target } from './targets.ts';
import type { ResourceDiff } from './types.ts';

export const NOT_OURS = 'not a Kubernetes resource, so see a change set';

const RETAIN_FIRST = {
  whole: 'First deploy the old resource with DeletionPolicy: Retain, which is the retain step of a migration',
  part: 'Retain does not stop an Update from pruning, so move the whole manifest at once',
};

export class Finding {
  readonly diff: ResourceDiff;
  readonly plans: PlacedPlan[] = [];
  deployedProperties: JsonObject | undefined;
  /** It is left out unless an object differs. */
  isTentative = false;
  /** The deployment would send the very request that is planned, into the same surroundings. */
  isExact = false;
  /** What another provider would delete. */
  doomed: Target[] = [];

  constructor(diff: ResourceDiff) {
    this.diff = diff;
  }

  doom(targets: Target[]): void {
    this.doomed = targets;
    const isListed = ({ form, name }: Target): boolean => form === 'object' && name !== undefined;
    const unlisted = new Set(targets.filter((target) => !isListed(target)).map(describeTarget));
    this.diff.note = `not cfn-kube's${unlisted.size > 0 ? `. Its provider deletes ${[...unlisted].join(', ')}` : ''}`;
    for (const object of targets.filter(isListed).map(describeTarget))
      this.diff.changes.push({ object, action: 'delete', fields: [] });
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
  readonly handovers: Handovers;
  /** The NoEcho parameters that were given, and whose deployed values are hidden. */
  readonly assumed: Set<string>;
  readonly #all: Finding[];
  readonly #path: string[];
  readonly #onStart: (resource: string) => void;

  constructor(onStart: (resource: string) => void, handovers = new Handovers(), outer?: Findings, nestedStack = '') {
    this.handovers = handovers;
    this.#onStart = onStart;
    this.noEcho = outer?.noEcho ?? new NoEchoValues();
    this.earlierChanges = outer?.earlierChanges ?? [];
    this.assumed = outer?.assumed ?? new Set();
    this.#all = outer ? outer.#all : [];
    this.#path = outer ? [...outer.#path, nestedStack] : [];
  }

  get depth(): number {
    return this.#path.length;
  }

  inside(nestedStack: string): Findings {
    return new Findings(this.#onStart, this.handovers, this, nestedStack);
  }

  pathOf(logicalId: string): string {
    return [...this.#path, logicalId].join('/');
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
    return findings.flatMap(({ diff: found, plans, deployedProperties, isTentative, doomed }) => {
      const danger = doomed.length > 0 && this.handovers.dangerOf(doomed);
      const diff = danger
        ? { ...found, unsafe: true, error: `${danger}. ${RETAIN_FIRST[found.action === 'delete' ? 'whole' : 'part']}` }
        : found;
      const own = reconciled.filter(({ plan }) => plans.includes(plan));
      const heirs = own.flatMap((entry) => entry.heirs);
      const mask = this.noEcho.masker(deployedProperties, !diff.action);
      const changes = [diff, ...(diff.action ? own : plans)]
        .flatMap((entry) => entry.changes)
        .map((change) => ({ ...change, fields: change.fields.map(mask) }));
      if (isTentative && changes.length === 0 && !diff.error && !diff.note) return [];
      const note =
        diff.note ?? (heirs.length > 0 ? `what ${heirs.join(' and ')} takes over stays in the cluster` : undefined);
      const warnings = plans.flatMap((plan) => plan.warnings ?? []);
      return this.noEcho.redactAll([{ ...diff, changes, note, warnings: warnings.length > 0 ? warnings : undefined }]);
    });
  }

  notCompared(): string[] | undefined {
    const all = this.#all.flatMap(({ diff, plans }) =>
      plans.flatMap(({ notCompared = [] }) => notCompared.map((what) => `${diff.resource}: ${what}`)),
    );
    return all.length > 0 ? this.noEcho.redactAll(all.sort()) : undefined;
  }

  #add({ logicalId, type }: ResourceDefinition, action: ResourceDiff['action']): Finding {
    const finding = new Finding({ resource: this.pathOf(logicalId), type, action, changes: [] });
    this.#all.push(finding);
    return finding;
  }

  /** The Namespace or CRD, made earlier in this same deployment, that a plan failed for want of. */
  #groundworkFor({ missing }: PlanFailure): string | undefined {
    const { namespaces = [], groups = [] }: Partial<PlanFailure['missing']> = missing ?? {};
    const changes = this.#all.flatMap(({ plans }) => plans).flatMap((plan) => plan.changes);
    return [...this.earlierChanges, ...changes].find(({ object, action }) => {
      const [kind, name = ''] = object.split('/');
      if (action !== 'create') return false;
      if (kind === 'Namespace') return namespaces.includes(name);
      return kind === 'CustomResourceDefinition' && groups.includes(name.slice(name.indexOf('.') + 1));
    })?.object;
  }
}
