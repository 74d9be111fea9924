// Collects each resource's plan, and sets them against each other: a worker plans one resource alone.
import { NOT_KNOWN_YET, type ObjectChange, SECRET_VALUE } from '../../lambdas/contract/plan.ts';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';
import { Redactor } from '../../lambdas/runtime/redactor.ts';
import { holdsUnknown } from '../template/stand-ins.ts';
import type { ResourceDefinition } from '../template/template.ts';
import { NotPlannable } from './deployed.ts';
import type { ResourceDiff } from './types.ts';

export interface Finding extends ResourceDiff {
  holds?: string[];
  /** It was looked at, and nothing differs. */
  isVoid?: boolean;
}

interface Shared {
  findings: Finding[];
  secrets: Redactor;
  /** A NoEcho value that we were not given may be what the cluster holds in a field that is not known yet. */
  hasUnseenSecret?: boolean;
  onStart?(resource: string): void;
}

export class Findings {
  readonly #shared: Shared;
  readonly #path: string[];

  constructor(onStart?: Shared['onStart'], path: string[] = [], shared?: Shared) {
    this.#shared = shared ?? { findings: [], secrets: new Redactor(), onStart };
    this.#path = path;
  }

  get depth(): number {
    return this.#path.length;
  }

  inside(nestedStack: string): Findings {
    return new Findings(undefined, [...this.#path, nestedStack], this.#shared);
  }

  /** The workers cannot know which values came from a NoEcho parameter. */
  hide(value: string): void {
    if (holdsUnknown(value)) this.#shared.hasUnseenSecret = true;
    else this.#shared.secrets.add(value);
  }

  note(definition: ResourceDefinition, action: ResourceDiff['action'], note: string): void {
    this.#add(definition, action).note = note;
  }

  /** A resource that cannot be planned does not stop the others. */
  async record(
    definition: ResourceDefinition,
    action: ResourceDiff['action'],
    fill: (finding: Finding) => Promise<void>,
  ): Promise<void> {
    const finding = this.#add(definition, action);
    this.#shared.onStart?.(finding.resource);
    try {
      await fill(finding);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (error instanceof NotPlannable && action) finding.note = error.message;
      else finding.error = messageOf(error);
    }
  }

  /** The Namespace or CRD, made earlier in this same update, that a failure speaks of. */
  groundworkFor(reason: string): string | undefined {
    const created = this.#shared.findings.flatMap(({ changes }) => changes).filter(({ action }) => action === 'create');
    return created
      .map(({ object }) => object)
      .find((object) => {
        const [kind, name = ''] = object.split('/');
        if (kind === 'Namespace') return reason.includes(`"${name}" not found`);
        return kind === 'CustomResourceDefinition' && reason.includes(`${name.slice(name.indexOf('.') + 1)}/`);
      });
  }

  result(): ResourceDiff[] {
    const findings = this.#shared.findings.toSorted((a, b) => a.resource.localeCompare(b.resource));
    const holders = new Map<string, string>();
    const letGo = new Set<string>();
    for (const { resource, action, holds = [], changes } of findings) {
      const written = changes.filter((change) => !isRemoval(change)).map(({ object }) => object);
      if (action && action !== 'delete') for (const object of [...holds, ...written]) holders.set(object, resource);
      for (const { object } of changes.filter(isRemoval)) letGo.add(`${resource} ${object}`);
    }
    const told = new Set<string>();
    const reconcile = (finding: Finding): ResourceDiff => {
      const { holds: _holds, isVoid: _isVoid, ...diff } = finding;
      const heirs = new Set<string>();
      const changes = finding.changes.flatMap(({ sharedWith, ...change }): ObjectChange[] => {
        if (!finding.action) return [change];
        const heir = isRemoval(change) ? holders.get(change.object) : undefined;
        if (heir && heir !== finding.resource) heirs.add(heir);
        const stack = finding.resource.replace(/[^/]*$/, '');
        const isLastClaim =
          sharedWith?.length && sharedWith.every((other) => letGo.has(`${stack}${other} ${change.object}`));
        const settled: ObjectChange = isLastClaim ? { object: change.object, action: 'delete', fields: [] } : change;
        const key = JSON.stringify([settled.object, settled.action, settled.fields]);
        return heir || told.has(key) || !told.add(key) ? [] : [settled];
      });
      const note =
        diff.note ?? (heirs.size > 0 ? `what ${[...heirs].join(' and ')} takes over stays in the cluster` : undefined);
      return {
        ...diff,
        note,
        error: diff.error && this.#shared.secrets.redact(diff.error),
        changes: changes.map((change) => this.#masked(change)),
      };
    };
    return findings.filter(({ isVoid }) => !isVoid).map(reconcile);
  }

  #add({ logicalId, type }: ResourceDefinition, action: ResourceDiff['action']): Finding {
    const finding = { resource: [...this.#path, logicalId].join('/'), type, action, changes: [] };
    this.#shared.findings.push(finding);
    return finding;
  }

  /** Both sides go, since the other one is the secret's previous value. */
  #masked(change: ObjectChange): ObjectChange {
    const { secrets } = this.#shared;
    const fields = change.fields.map((field) => {
      const { before, after } = field;
      const isSecret = [before, after].some((text) => text !== undefined && secrets.reveals(text));
      if (isSecret) return { ...field, before: before && SECRET_VALUE, after: after && SECRET_VALUE };
      return after === NOT_KNOWN_YET && this.#shared.hasUnseenSecret
        ? { ...field, before: before && SECRET_VALUE }
        : field;
    });
    return { ...change, fields };
  }
}

function isRemoval({ action }: Pick<ObjectChange, 'action'>): boolean {
  return action === 'delete' || action === 'keep';
}
