// What CloudFormation will wait for, worked out before the CDK writes it down. It keeps us from adding a cycle.
import { CfnResource, Stack, Stage } from 'aws-cdk-lib';
import { Dependable, type IConstruct, type IDependable } from 'constructs';
import { isJsonObject } from '../lambdas/contract/json.ts';
import { propertiesOf } from './cfn-resource.ts';
import { referencesIn } from './references.ts';

/** What is created as one: a resource, or a stack as seen from outside it. */
type Unit = CfnResource | Stack;

const references = new WeakMap<CfnResource, CfnResource[]>();
const logicalIds = new WeakMap<CfnResource, string>();

/** Stands for what `find` gives when the CDK asks, which is after every construct is made and every aspect has run. */
export function lateDependable(find: () => IConstruct[]): IDependable {
  let found: IConstruct[] = [];
  let isFinding = false;
  const dependable = {};
  Dependable.implement(dependable, {
    get dependencyRoots(): IConstruct[] {
      // `find` may follow dependencies that lead back here.
      if (isFinding) return found;
      isFinding = true;
      found = find();
      isFinding = false;
      return found;
    },
  });
  return dependable;
}

export function resourcesIn(scope: IConstruct): CfnResource[] {
  return scope.node.findAll().filter(CfnResource.isCfnResource);
}

/** All that can depend on `construct`, or that it can depend on. */
export function resourcesAround(construct: IConstruct): CfnResource[] {
  const stage = Stage.of(construct);
  return resourcesIn(stage ?? construct.node.root).filter((resource) => Stage.of(resource) === stage);
}

/**
 * Whether a part of `waiter` is deployed after `other`, so that `other` cannot depend on it. Between two stacks, that is the order
 * of the stacks. It resolves tokens, so ask only once the app is complete.
 */
export function waitsFor(waiter: IConstruct, other: CfnResource): boolean {
  const parts: Unit[] = Stack.isStack(waiter) ? [waiter] : resourcesIn(waiter);
  const level = parts
    .slice(0, 1)
    .flatMap(stacksAbove)
    .find((stack) => stacksAbove(other).includes(stack));
  const goal = unitAt(level, other);
  const reached = new Set(parts.map((part) => unitAt(level, part)));
  if (reached.has(goal)) return false;
  for (const unit of reached) {
    for (const need of unit ? needsOf(unit) : []) reached.add(unitAt(level, need));
    if (reached.has(goal)) return true;
  }
  return false;
}

/** The resources whose `Ref` or attributes `resource` uses. */
function referredToBy(resource: CfnResource): CfnResource[] {
  const { stack } = resource;
  const properties = propertiesOf(resource);
  const tokens = referencesIn(resource, properties);
  // What `Fn.ref` names by a bare logical id is in the same stack.
  const bare = new Set(logicalIdsIn(stack.resolve(properties)));
  for (const id of logicalIdsIn(stack.resolve(tokens))) bare.delete(id);
  const named = bare.size > 0 ? resourcesIn(stack).filter((it) => it.stack === stack && bare.has(logicalIdOf(it))) : [];
  return [...tokens.map(({ target }) => target).filter(CfnResource.isCfnResource), ...named];
}

function logicalIdOf(resource: CfnResource): string {
  const id = logicalIds.get(resource) ?? resource.stack.resolve(resource.logicalId);
  logicalIds.set(resource, id);
  return id;
}

function needsOf(unit: Unit): Unit[] {
  if (Stack.isStack(unit)) return [...unit.dependencies, ...resourcesIn(unit).flatMap(needsOf)];
  const declared = unit.node.scopes.flatMap((scope) => scope.node.dependencies).flatMap(resourcesIn);
  if (!references.has(unit)) references.set(unit, referredToBy(unit));
  return [...declared, ...unit.obtainDependencies(), ...(references.get(unit) ?? [])];
}

/** Innermost first. */
function stacksAbove(unit: Unit): Stack[] {
  const parent = Stack.isStack(unit) ? unit.nestedStackParent : unit.stack;
  return parent ? [parent, ...stacksAbove(parent)] : [];
}

/** What stands for `unit` among the resources of `level`, or with no level among the app's stacks. */
function unitAt(level: Stack | undefined, unit: Unit): Unit | undefined {
  return [unit, ...stacksAbove(unit)].find((each) => stacksAbove(each)[0] === level);
}

function* logicalIdsIn(value: unknown): Generator<unknown> {
  if (typeof value !== 'object' || value === null) return;
  if (isJsonObject(value) && (value.Ref || value['Fn::GetAtt'])) yield [value.Ref ?? value['Fn::GetAtt']].flat()[0];
  else for (const item of Object.values(value)) yield* logicalIdsIn(item);
}
