// What deploying a template would do to one stack, resource by resource.
import { canonicalJson, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import type { ObjectChange, Plan } from '../../lambdas/contract/plan.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { checkDynamicReferences } from '../lint/dynamic-references.ts';
import { isOldProviders } from '../lint/old-providers.ts';
import { type Deployed, isInterpreted } from '../stack/deployed.ts';
import { SureFailure } from '../stack/failures.ts';
import { isSameButForLost } from '../stack/lost-characters.ts';
import { remembered } from '../stack/remembered.ts';
import { followsSsm, Side, type Sources } from '../stack/side.ts';
import type { OtherStacks } from '../stack/types.ts';
import { pseudoParameters } from '../template/evaluate.ts';
import { DEEPEST_NESTED_STACK, findNestedTemplate, NESTED_STACK, nestedParameters } from '../template/nested.ts';
import { resolveParameters, valuesOf } from '../template/parameters.ts';
import { readTemplate, withParameters } from '../template/read.ts';
import { policyOf } from '../template/resource-settings.ts';
import { isCustom, isKubernetesType } from '../template/resource-types.ts';
import { brokenRules } from '../template/rules.ts';
import { holdsUnknown, unknownValue } from '../template/stand-ins.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import { type Findings, NOT_OURS } from './findings.ts';
import type { Holder } from './handovers.ts';
import { forecastRemoval } from './removal.ts';
import { keepsUnknowns, provenPart } from './steady.ts';
import { describeTarget, targetsOf } from './targets.ts';

/** What `Ref` or an attribute of a resource will give, where that can be told. */
type Future = (attribute?: string) => Promise<Json | undefined> | Json | undefined;

/** The ARN of a function that the deployment makes. It is not known, but is none of those that exist. */
const NEW_FUNCTION = unknownValue('new function');
/** Only the template's rules read it, so an account that is not bootstrapped yet can be planned too. */
const CDK_BOOTSTRAP = 'BootstrapVersion';

interface Change {
  definition: ResourceDefinition;
  properties: JsonObject;
  exists: boolean;
  /** Its deployed properties, taking a NoEcho parameter that is given to be unchanged. */
  old?: JsonObject;
}

export class Forecast {
  readonly #deployed: Deployed;
  readonly #findings: Findings;
  readonly #side: Side;
  readonly #previous: Side;
  readonly #otherStacks: OtherStacks;
  /** Other AWS resources that the deployment would create. */
  readonly #toBeCreated = new Set<string>();
  readonly #futures = new Map<string, Promise<Future>>();

  /** A parameter that is not given keeps its deployed value, except in a nested stack, where it takes its default. */
  static async of(
    deployed: Deployed,
    template: Template,
    given: ReadonlyMap<string, string>,
    findings: Findings,
    otherStacks: OtherStacks = deployed.cloud,
  ): Promise<Forecast> {
    const { cloud, stack } = deployed;
    const keeps = findings.depth === 0 && cloud.deployer.keepsParameters;
    const previous = [...stack.template.parameters.keys()].map((name): [string, string] => [
      name,
      stack.parameters.get(name)?.given ?? deployed.hiddenValue(name),
    ]);
    const parameters = await resolveParameters(template, {
      given: new Map([...(keeps ? previous : []), ...given]),
      fallback: (name) =>
        cloud.deployer.impliedParameter(template, name) ?? (name === CDK_BOOTSTRAP ? unknownValue(name) : undefined),
      readSsm: (name) => cloud.readSsm(name),
    });
    for (const { noEcho, value } of parameters.values()) if (noEcho) findings.noEcho.add(String(value));
    for (const value of deployed.noEchoValues) findings.noEcho.add(value);
    const values = valuesOf(parameters);
    const pseudo = Object.entries(pseudoParameters(stack.id)).map(([name, value]): [string, Json] => [
      name,
      value ?? '',
    ]);
    const [broken] = brokenRules(template, new Map([...pseudo, ...values]));
    if (broken) throw broken;
    return new Forecast(
      deployed,
      withParameters(template, { stackId: stack.id, parameters: values }),
      { parameters: values, otherStacks },
      findings,
    );
  }

  private constructor(deployed: Deployed, template: Template, sources: Omit<Sources, 'resource'>, findings: Findings) {
    const { cloud, stack } = deployed;
    this.#deployed = deployed;
    this.#findings = findings;
    this.#otherStacks = sources.otherStacks;
    const { side, assumed } = deployed.assuming(sources.parameters);
    this.#previous = side;
    for (const name of assumed) findings.assumed.add(name);
    this.#side = new Side(cloud, stack.id, template, {
      ...sources,
      resource: async (logicalId, attribute) => {
        const value = await (await this.#future(logicalId))(attribute);
        return value ?? unknownValue('next', stack.id, logicalId, attribute ?? '');
      },
    });
  }

  /** What an output would give. If we can only tell that it stays the same, CloudFormation knows the rest. */
  async output(name: string): Promise<string | undefined> {
    const { side, stack } = this.#deployed;
    const next = await this.#side.output(name);
    return holdsUnknown(next) && next === (await side.output(name)) ? (stack.outputs.get(name) ?? next) : next;
  }

  async export(name: string): Promise<string | undefined> {
    const output = await this.#side.exportedAs(name);
    return output && this.output(output);
  }

  async run(): Promise<void> {
    const { graph } = this.#side;
    const dropped = this.#deployed.definitions.filter(({ logicalId }) => !graph.has(logicalId));
    await Promise.all([...graph.keys()].map((logicalId) => this.#future(logicalId)));
    await Promise.all(dropped.map((definition) => forecastRemoval(this.#deployed, definition, this.#findings)));
  }

  #future(logicalId: string): Promise<Future> {
    return remembered(this.#futures, logicalId, async () => {
      await Promise.all((this.#side.graph.get(logicalId) ?? []).map((need) => this.#future(need)));
      return this.#compare(this.#side.definition(logicalId));
    });
  }

  async #compare(definition: ResourceDefinition): Promise<Future> {
    const deployed = this.#deployed;
    const { logicalId, type } = definition;
    const exists = deployed.has(logicalId);
    if (exists && deployed.side.definition(logicalId).type !== type) {
      throw this.#side.template.source.failure(
        `the type of ${logicalId} cannot change. Give it a new logical id`,
        definition.body,
        'Type',
      );
    }
    const properties = await this.#side.properties(definition, !isInterpreted(type));
    const old = exists ? await deployed.properties(logicalId, this.#previous) : undefined;
    const change = { definition, properties, exists, old };
    const next = canonicalJson(properties);
    const isSame = old !== undefined && isSameButForLost(canonicalJson(old), next);
    const isIdentical = isSame && next === canonicalJson(await deployed.properties(logicalId));
    if (type === NESTED_STACK) return this.#compareNested(change, isIdentical);
    const unchanged: Future = (attribute) => deployed.value(logicalId, attribute);
    if (!isKubernetesType(type))
      return isSame || type === 'AWS::CDK::Metadata' ? unchanged : this.#compareOther(change);

    const holder: Holder = { resource: this.#findings.pathOf(logicalId), type, properties, isNew: !exists };
    this.#findings.handovers.holders.push(holder);
    // Where equal text does not prove equal values, the cluster decides.
    const isProven = isIdentical && (deployed.stack.records.has(logicalId) || !followsSsm(definition));
    return isProven ? unchanged : this.#compareObjects(change, isSame, holder);
  }

  async #compareOther({ definition, properties, exists, old }: Change): Promise<Future> {
    const deployed = this.#deployed;
    const { logicalId, type } = definition;
    await this.#findings.record(definition, exists ? 'update' : 'create', async (finding) => {
      if (old && isCustom(type)) refuseNewToken(old, properties);
      finding.diff.note = isOldProviders(type) ? "not cfn-kube's, so its objects are not compared" : NOT_OURS;
      // The CDK's handler applies with --prune.
      if (!old || !properties.PruneLabel) return;
      const stays = targetsOf(type, properties);
      if (stays.some(({ name }) => !name)) return;
      const labels = new Set(stays.map(describeTarget));
      finding.doom(targetsOf(type, old).filter((target) => target.name && !labels.has(describeTarget(target))));
    });
    if (!exists) this.#toBeCreated.add(logicalId);
    return (attribute) => {
      const isFunction = type === 'AWS::Lambda::Function';
      // A gateway whose code changes is still the one to ask.
      if (isFunction && old && old.FunctionName === properties.FunctionName)
        return deployed.value(logicalId, attribute);
      const value = deployed.cloud.deployer.foretell(definition, properties, attribute);
      return value ?? (isFunction && attribute === 'Arn' ? NEW_FUNCTION : undefined);
    };
  }

  async #compareObjects(
    { definition, properties, exists, old }: Change,
    isSame: boolean,
    holder: Holder,
  ): Promise<Future> {
    const deployed = this.#deployed;
    const { logicalId } = definition;
    const physicalId = deployed.stack.physicalIds.get(logicalId);
    let plan: Plan | undefined;
    await this.#findings.record(definition, exists ? 'update' : 'create', async (finding) => {
      if (old) refuseNewToken(old, properties);
      const refusal = checkDynamicReferences(definition.type, properties).find(
        ({ severity }) => severity === 'refusal',
      );
      if (refusal) throw new SureFailure(refusal.message);
      finding.deployedProperties = exists ? await deployed.properties(logicalId) : properties;
      finding.isTentative = isSame;
      const needsNewResource = this.#side.graph.get(logicalId)?.some((need) => this.#toBeCreated.has(need));
      finding.isExact = !isSame && !needsNewResource && !holdsUnknown(properties);
      plan = await deployed.plan('diff', exists ? 'Update' : 'Create', definition, properties);
      if (isSame || (old && keepsUnknowns(old, properties))) plan.changes = provenPart(plan.changes, 'after');
      holder.plan = plan;
      // The plan of a replacement includes the old side's Delete.
      const isReplaced = exists && (plan.physicalId ?? physicalId) !== physicalId && !holdsUnknown(plan.physicalId);
      if (isReplaced) finding.diff.action = 'replace';
      const retains = isReplaced && policyOf(this.#side.evaluator, definition, 'UpdateReplacePolicy') === 'Retain';
      finding.add(retains ? { ...plan, changes: plan.changes.map(retained) } : plan, properties);
    });
    if (isSame && plan?.changes.length === 0) return (attribute) => deployed.value(logicalId, attribute);
    return (attribute) => {
      const value = attribute === undefined ? plan?.physicalId : plan?.attributes[attribute];
      return holdsUnknown(value) ? undefined : value;
    };
  }

  async #compareNested({ definition, properties, exists }: Change, isSame: boolean): Promise<Future> {
    const deployed = this.#deployed;
    const { logicalId } = definition;
    if (this.#findings.depth >= DEEPEST_NESTED_STACK)
      throw new Failure(`${logicalId} is nested too deep. Does a template include itself?`);
    const file = findNestedTemplate(this.#side.template, definition, String(properties.TemplateURL));
    const child = exists ? await deployed.child(logicalId) : undefined;
    const keepsUrl = exists && properties.TemplateURL === (await deployed.properties(logicalId)).TemplateURL;
    const template = file ? await readTemplate(file) : keepsUrl ? child?.stack.template : undefined;
    if (!template) {
      const advice = `Put its template beside ${this.#side.template.source.name} to see inside`;
      this.#findings.note(definition, exists ? 'update' : 'create', `no local file matches its TemplateURL. ${advice}`);
      return () => undefined;
    }
    if (!file && isSame) return (attribute) => deployed.value(logicalId, attribute);
    const given = nestedParameters(properties);
    const target = child ?? deployed.newChild(logicalId);
    const forecast = await Forecast.of(target, template, given, this.#findings.inside(logicalId), this.#otherStacks);
    await forecast.run();
    return (attribute) =>
      attribute === undefined ? child?.stack.id : forecast.output(attribute.replace('Outputs.', ''));
  }
}

function refuseNewToken({ ServiceToken: old }: JsonObject, { ServiceToken: next }: JsonObject): void {
  if (next !== NEW_FUNCTION && (old === next || holdsUnknown([old, next]))) return;
  const remedy = 'Keep the old one, or retain the resource and adopt its objects under a new logical id';
  throw new SureFailure(`CloudFormation does not allow a ServiceToken to change. ${remedy}`);
}

function retained(change: ObjectChange): ObjectChange {
  const isRemoval = change.action === 'delete' || change.action === 'keep';
  return isRemoval
    ? { object: change.object, action: 'keep', note: 'UpdateReplacePolicy is Retain', fields: [] }
    : change;
}
