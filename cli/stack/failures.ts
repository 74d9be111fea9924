import type { PlanFailure } from '../../lambdas/contract/plan.ts';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';

export class NoSuchStack extends Failure {}

/** The resource cannot be planned before the deployment, though nothing is wrong with it. */
export class NotPlannable extends Failure {}

/** CloudFormation itself would refuse the deployment. */
export class SureFailure extends Failure {}

/** The function answered, and not as our gateway does. */
export class NotOurGateway extends Failure {}

/** The provider's own answer that it cannot plan. */
export class PlanFailed extends Failure {
  readonly details: PlanFailure;

  constructor(details: PlanFailure) {
    super(details.reason);
    this.details = details;
  }
}

/** For a `catch` around a call to AWS. */
export function explained(what: string, remedy = ''): (error: unknown) => never {
  return (cause) => {
    const advice = /Region is missing/.test(messageOf(cause)) ? '. Give --region, or set AWS_REGION' : remedy;
    throw new (isMissingStack(cause) ? NoSuchStack : Failure)(`${what}: ${messageOf(cause)}${advice}`, { cause });
  };
}

/** CloudFormation has no error code of its own for this. */
export function isMissingStack(error: unknown): boolean {
  return /^Stack with id .* does not exist/.test(messageOf(error));
}
