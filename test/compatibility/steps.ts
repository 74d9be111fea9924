// What a stack does with a fixture that has been loaded.
import { expect } from '@jest/globals';
import { succeeds } from '../support/index.ts';

export const MADE_UP_ID = { PhysicalResourceId: 'stack-App-1A2B3C4D5E6F' };
export const withFirst = ({ properties }, object) => ({
  ...properties,
  Manifest: [properties.Manifest].flat().with(0, object),
});
export const withValue = ({ properties }, value) => ({ ...properties, Values: { value } });
export const THEIRS = { value: 'theirs', own: 'yes' };
export const labelsOf = async (object) => (await object).metadata.labels;

export async function updatesAndRollsBack({ stack }, resource, properties, read, [changed, before]) {
  const id = resource.physicalId;
  stack.status.begin();
  expect((await succeeds(resource.update(properties))).PhysicalResourceId).toBe(id);
  expect(await read()).toEqual(changed);
  await stack.rollBack(async () => expect((await succeeds(resource.rollback())).PhysicalResourceId).toBe(id));
  expect(await read()).toEqual(before);
}

export const rollsBack = ({ stack }, resource) => stack.rollBack(() => succeeds(resource.rollback()));
export const nothing = () => {};

/** Rolls back the stack's creation. */
export async function undoesCreate({ stack }, resource, overrides) {
  stack.status.set('ROLLBACK_IN_PROGRESS');
  await succeeds(resource.delete(overrides));
}

/** Takes a resource out of the template. */
export const drops = ({ stack }, resource) => stack.deploy(nothing, () => succeeds(resource.delete()));

/** Deletes the stack. */
export async function deletes({ stack, objects }, resources, left = []) {
  stack.status.set('DELETE_IN_PROGRESS');
  for (const resource of resources) await succeeds(resource.delete());
  expect(await objects()).toEqual(left);
}
