import type { ObjectChange, PlanCall } from '../../lambdas/contract/plan.ts';

export interface ResourceDiff {
  /** The logical id, after those of the nested stacks that hold it. */
  resource: string;
  type: string;
  /** Only when several stacks are compared. */
  stack?: string;
  /** What CloudFormation would do with the resource. Absent for drift. */
  action?: 'create' | 'update' | 'replace' | 'delete' | 'retain';
  changes: ObjectChange[];
  note?: string;
  warnings?: string[];
  error?: string;
  /** The deployment is sure to fail with that error. */
  willFail?: boolean;
  /** The deployment would succeed, and do the damage that the error names. */
  unsafe?: boolean;
}

export interface Comparison {
  mode: PlanCall['Plan'];
  /** Of several, the names with commas between them. */
  stack: string;
  /** The stacks that do not exist yet. */
  newStacks?: string[];
  /** With `--read-only`: what could not be looked at, each after its resource's name. */
  notCompared?: string[];
  /** Only those that differ or could not be compared. */
  resources: ResourceDiff[];
}
