// The deployment is the oracle of `diff`: each is planned before it is played, and the plan must be what then happens.
import assert from 'node:assert/strict';
import { diffStack, driftOf } from '../../../cli/diff/compare.ts';
import { connect } from '../../../cli/stack/account.ts';
import { parseTemplate } from '../../../cli/template/read.ts';
import { contentOf, isHook, labelOf } from './observe.ts';

const HELMS_MARK = /^meta\.helm\.sh\/|^app\.kubernetes\.io\/managed-by$/;
/** Kubernetes makes these for a StatefulSet. */
const isMadeByController = ({ metadata }) => metadata.labels?.value === 'data';

export class Oracle {
  #lane;
  #model;
  #cloud;

  /** The model's `observe` gives the objects of its history. */
  constructor(lane, model) {
    [this.#lane, this.#model] = [lane, model];
    this.#cloud = connect(new Map(), lane.h.aws.clientConfig);
  }

  /** `wanted` has each resource's properties. Resolves to the check that follows the deployment. */
  async plan(stack, wanted) {
    const before = await this.#observe();
    const { resources } = await diffStack(this.#cloudOf(stack), this.#templateOf(wanted), { stack: stack.id });
    const changes = resources.flatMap(({ changes }) => changes);
    const summary = resources.map(({ resource, error, changes }) =>
      [resource, error, ...changes.map(({ action, object }) => `${action} ${object}`)].filter(Boolean).join(', '),
    );
    const foretold = (...actions) =>
      changes.filter(({ action, fields }) => actions.includes(action) && (action !== 'change' || fields.length > 0));

    return {
      summary: summary.join('; '),
      /** No plan can know that a Job will fail. */
      checkAnswer(id, { Status, Reason = '' }) {
        const { willFail = false, error } = resources.find(({ resource }) => resource === id) ?? {};
        const isRefused = Status === 'FAILED' && !/Job\/\S+broken/.test(Reason);
        assert.equal(willFail, isRefused, `${id} was planned as "${error ?? 'fine'}", and ended ${Status} ${Reason}`);
      },
      checkOutcome: async () => {
        assert.deepEqual(
          resources.filter(({ error }) => error),
          [],
          'a deployment that succeeded could not be planned',
        );
        const after = await this.#observe();
        const happened = [...new Set([...before.keys(), ...after.keys()])].flatMap((label) => {
          const action = actionBetween(before.get(label), after.get(label));
          return action ? [`${action} ${label}`] : [];
        });
        const planned = foretold('create', 'change', 'recreate', 'delete')
          .filter(({ object }) => before.has(object) || after.has(object) || !/\/(data-|hook)/.test(object))
          .map(({ action, object }) => `${action} ${object}`);
        const [said, done] = [planned, happened].map((lines) => [...new Set(lines)].sort().join(', '));
        assert.equal(said, done, `the plan said [${said}], and the deployment did [${done}]`);
        for (const { object } of foretold('keep').filter(({ object }) => before.has(object)))
          assert.ok(after.has(object), `the plan kept ${object}, and it is gone`);
      },
    };
  }

  /**
   * `Triggers` makes the second diff ask the cluster, though the template is the same. Only what was `deployed` counts:
   * a deployment that rolled back has overwritten the files and secrets of the others.
   */
  async checkAtRest(stack, deployed) {
    const cloud = this.#cloudOf(stack);
    const again = Object.values(stack.resources).map(({ id, properties }) => [
      id,
      { ...properties, Triggers: 'again' },
    ]);
    const drift = await driftOf(cloud, { stack: stack.id });
    const diff = await diffStack(cloud, this.#templateOf(Object.fromEntries(again)), { stack: stack.id });
    for (const { mode, resources } of [drift, diff]) {
      const found = resources.filter(
        ({ resource, error, changes }) => deployed.includes(resource) && (error || changes.length > 0),
      );
      assert.ok(found.length === 0, `after a success, ${mode} has ${JSON.stringify(found)}`);
    }
  }

  async #observe() {
    const objects = (await this.#model.observe()).filter((object) => !isHook(object) && !isMadeByController(object));
    return new Map(objects.map((object) => [labelOf(object), object]));
  }

  #templateOf(propertiesById, retained = []) {
    const ServiceToken = this.#lane.h.lambda.arnOf('gateway');
    const resources = Object.entries(propertiesById).map(([id, properties]) => {
      const DeletionPolicy = retained.includes(id) ? 'Retain' : 'Delete';
      return [id, { Type: this.#model.typeOf(id), DeletionPolicy, Properties: { ServiceToken, ...properties } }];
    });
    // A template cannot be empty.
    const Resources = {
      Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
      ...Object.fromEntries(resources),
    };
    return parseTemplate(JSON.stringify({ Resources }), 'history.json');
  }

  #cloudOf({ id, resources, retained }) {
    const all = Object.values(resources);
    const stack = {
      id,
      status: 'UPDATE_COMPLETE',
      template: this.#templateOf(Object.fromEntries(all.map(({ id, properties }) => [id, properties])), retained),
      physicalIds: new Map([['Handle', 'handle'], ...all.map(({ id, physicalId }) => [id, physicalId])]),
      parameters: new Map(),
      statuses: new Map(),
      outputs: new Map(),
      records: new Map(),
    };
    return { ...this.#cloud, stack: async () => stack };
  }
}

function actionBetween(before, after) {
  if (!before || !after) return before ? 'delete' : 'create';
  if (before.metadata.uid !== after.metadata.uid) return 'recreate';
  return contentOf(unmarked(before)) === contentOf(unmarked(after)) ? undefined : 'change';
}

/** Helm's marks say whose the object is, as our claims do, and go when it moves to a manifest. */
function unmarked({ metadata, ...object }) {
  const without = (map = {}) => Object.fromEntries(Object.entries(map).filter(([key]) => !HELMS_MARK.test(key)));
  return { ...object, metadata: { labels: without(metadata.labels), annotations: without(metadata.annotations) } };
}
