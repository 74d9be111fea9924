// Names every kubectl resource that no takeover took. One that is missed in the first step loses its objects in the second.
import { type CfnResource, Stage } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { resourcesIn } from '../dependencies.ts';
import { warn } from '../mistake.ts';
import { isKubectlResource } from './translate.ts';

const ADVICE = "To take it over, start with step 'retain'";
const REASONS = {
  uncovered: `No KubectlTakeover covers its stack. ${ADVICE}`,
  elsewhere: "It is in another cluster than the provider's",
  undecided:
    'Only the deployment will tell whether it is in the cluster that clusterName names. If it is, add a ' +
    `KubectlTakeover to its stack, with the clusterName that it uses. ${ADVICE}`,
};

/** A resource that needs no more words, because it was taken or has been named, is `settled`. */
type Outcome = keyof typeof REASONS | 'settled';

const outcomes = new WeakMap<CfnResource, Outcome>();

export function recordOutcome(resource: CfnResource, outcome: Outcome): void {
  if (outcomes.get(resource) !== 'settled') outcomes.set(resource, outcome);
}

/** When each stage around `scope` is complete, and so every aspect in it has run. */
export function nameLeftovers(scope: IConstruct): void {
  for (const stage of scope.node.scopes.filter(Stage.isStage)) {
    const validate = (): string[] => {
      for (const resource of resourcesIn(stage).filter(isKubectlResource)) name(resource, stage);
      return [];
    };
    stage.node.addValidation({ validate });
  }
}

function name(resource: CfnResource, stage: Stage): void {
  const outcome = outcomes.get(resource) ?? 'uncovered';
  if (outcome === 'settled') return;
  recordOutcome(resource, 'settled');
  const construct = resource.node.scope?.node.scope ?? resource;
  const message = `${construct.node.path} is left to the kubectl handler. ${REASONS[outcome]}`;
  // A stage inside this one has been written already, so an annotation on it would be lost.
  if (Stage.of(resource) === stage) warn(construct, 'leftToKubectl', message);
  else console.warn(`[Warning] ${message}`);
}
