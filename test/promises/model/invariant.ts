// What must hold after every deployment of a stack that has its namespace to itself.
import assert from 'node:assert/strict';
import { bookkeepingOf, contentOf, holdsData, isHook, labelOf, readThings, valueIn } from './observe.ts';

const declaredBy = (template) => Object.assign({}, ...Object.values(template));
const uidOf = (object) => object?.metadata.uid;
/** Kubernetes cannot change these in place, so `Recreate` gives them a new UID. */
const isImmutable = (name) => /^(job|frozen)/.test(name);
/** The kinds that a rollback may have to leave as they are. */
const IRREVERSIBLE = ['Job', 'CustomResourceDefinition'];

export class Invariant {
  /** Things of resources that left under `DeletionPolicy: Retain`, which nobody has declared since. */
  orphans = new Set();
  /** The things, by name: after the last deployment, and after the last commit. */
  #before = new Map();
  #committed = new Map();
  /** The template of the last commit, and those that were tried since. */
  #standing = {};
  #attempts = [];
  #isDisturbed = false;
  /** Things that a retained resource may still hold. */
  #retainedThings = new Set();
  #retainedResources = 0;
  #hasFollowerDied = false;
  #lane;
  #place;

  /** `place` has the `namespace`, the `foreign` things, the `jobs` that ran, and the `releasesOf` a template. */
  constructor(lane, place) {
    [this.#lane, this.#place] = [lane, place];
  }

  async check(template, attempted, outcome) {
    const { ended, isSettled, wasSettled } = outcome;
    const live = await readThings(this.#lane.h, this.#place.namespace);
    const declared = { ...this.#place.foreign, ...declaredBy(template) };
    this.#attempts.push(declaredBy(attempted));
    this.#isDisturbed ||= !wasSettled || ['stopped', 'skipped'].includes(ended);
    for (const name of Object.keys(declaredBy(attempted))) this.orphans.delete(name);

    this.#nothingIsLost(live, declared);
    if (ended === 'rolled back' && this.#lane.mayDescribeStacks) this.#allIsUndone(live, declared, outcome.reported);
    if (ended === 'committed') this.#noteRetained(live, declared, outcome);
    if (ended === 'committed' || isSettled) this.#templateHolds(live, declared);
    if (ended === 'committed') this.#nothingComesBack(live, declared);
    this.#hasFollowerDied ||= outcome.isFollowerDead;
    if (isSettled) await this.#nothingIsLeft(live, declared, template);

    this.#before = live;
    if (ended !== 'committed' && !isSettled) return;
    [this.#committed, this.#standing, this.#attempts, this.#isDisturbed] = [live, declared, [], false];
  }

  /** However a deployment ends: data, what is foreign or retained, and what stays declared all keep their UIDs. */
  #nothingIsLost(live, declared) {
    const isPrecious = ([name, object]) => holdsData(object) || name in this.#place.foreign || this.orphans.has(name);
    const stays = ([name, object]) => name in declared && name in this.#standing && !isHook(object);
    const needed = [...this.#committed].filter(stays).filter(([name]) => !this.#mayBeMadeAgain(name));
    for (const [name, object] of [...[...this.#before].filter(isPrecious), ...needed]) {
      assert.equal(uidOf(live.get(name)), uidOf(object), `${name} was deleted`);
    }
  }

  #mayBeMadeAgain(name) {
    const isEdited = this.#attempts.some((things) => name in things && things[name] !== this.#standing[name]);
    if (isImmutable(name) && isEdited) return true;
    // A provider that may not ask for the status prunes at once.
    return !this.#lane.mayDescribeStacks && (this.#isDisturbed || this.#attempts.some((things) => !(name in things)));
  }

  /** Every object has the UID and content that it had, or is reported as impossible to undo. No Job has run again. */
  #allIsUndone(live, declared, reported) {
    const isExcused = (object) => IRREVERSIBLE.includes(object.kind) && reported.includes(labelOf(object));
    for (const [name, had] of this.#before) {
      const rerun = this.#place.jobs?.rerunOf(had, live.get(name));
      assert.ok(!rerun, `${name} had finished, and has run again`);
      // The first request after a follower's death prunes what the last commit dropped.
      const isOverdue = this.#hasFollowerDied && !(name in declared);
      // A rollback may take with it what an earlier one, which was skipped, should have removed.
      const isStray = !(name in declared) && !this.#committed.has(name) && !live.has(name);
      if (isHook(had) || isOverdue || isStray || isExcused(had)) continue;
      const has = live.get(name);
      assert.ok(has, `${name} is gone after the rollback`);
      if (!this.#mayBeMadeAgain(name)) assert.equal(uidOf(has), uidOf(had), `${name} was made anew`);
      assert.equal(contentOf(has), contentOf(had), `${name} went from ${contentOf(had)} to ${contentOf(has)}`);
    }
    const mayStay = (object) => holdsData(object) || isHook(object) || isExcused(object);
    const left = [...live]
      .filter(([name, object]) => !this.#before.has(name) && !mayStay(object))
      .map(([name]) => name);
    assert.deepEqual(left, [], `the rollback left ${left}`);
    const isTrue = (path) => IRREVERSIBLE.includes(path[0]) || isImmutable(path.at(-1));
    const alarms = reported.filter((label) => !isTrue(label.split('/')));
    assert.deepEqual(alarms, [], `${alarms} is as it was, and is reported as impossible to undo`);
  }

  #noteRetained(live, declared, { retained = [], wasSettled }) {
    if (retained.length === 0) return;
    this.#retainedResources += retained.length;
    const names = retained.flatMap(({ things }) => Object.keys(things));
    // What an unsettled resource holds is not known.
    for (const name of wasSettled ? names : [...names, ...live.keys()]) this.#retainedThings.add(name);
    for (const name of wasSettled ? names.filter((name) => !(name in declared)) : []) {
      assert.equal(uidOf(live.get(name)), uidOf(this.#before.get(name)), `${name} was retained, and deleted`);
      if (live.has(name) && !isHook(live.get(name))) this.orphans.add(name);
    }
  }

  #templateHolds(live, declared) {
    for (const [name, value] of Object.entries(declared).filter(([name]) => !name.startsWith('hook'))) {
      assert.ok(live.has(name), `${name} is missing`);
      assert.equal(valueIn(live.get(name)), value, `${name} has ${valueIn(live.get(name))}, not ${value}`);
    }
  }

  /** Only a rollback gives earlier content back, so what is let go stays as it was last written. */
  #nothingComesBack(live, declared) {
    for (const [name, had] of this.#lane.mayDescribeStacks ? this.#before : []) {
      if (name in declared || !live.has(name)) continue;
      assert.equal(valueIn(live.get(name)), valueIn(had), `${name} was let go, and changed`);
    }
  }

  /** Keeping everything would be safe, and wrong. */
  async #nothingIsLeft(live, declared, template) {
    const isDeleted = Object.keys(template).length === 0;
    const mayStay = (name, object) => holdsData(object) || isHook(object) || this.#retainedThings.has(name);
    const left = [...live].filter(([name, object]) => !(name in declared) && !mayStay(name, object));
    assert.ok(left.length === 0, `${left.map(([name]) => name)} was left behind`);

    const { inventories, queues, journals, releases } = await bookkeepingOf(this.#lane.h, this.#place.namespace);
    const expected = Object.keys(template).length;
    if (this.#retainedResources > 0) return assert.ok(inventories.length >= expected, 'an inventory is missing');
    assert.equal(inventories.length, expected, 'an inventory is missing or left over');
    if (isDeleted || !this.#hasFollowerDied) assert.deepEqual(queues, [], `${queues} is left over`);
    if (isDeleted) assert.deepEqual(journals, [], `${journals} is left over`);
    // A live release is entitled to Helm's records, and to our claims.
    const records = this.#place.releasesOf(template).flatMap((name) => [name, `cfn-kube.release.${name}`]);
    const entitled = [...new Set([...records, ...(this.#place.foreignReleases ?? [])])].sort();
    assert.deepEqual(releases, entitled, `there are records of ${releases}, not of ${entitled}`);
  }
}
