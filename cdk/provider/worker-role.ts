import { CfnElement, type CfnResource, Names, Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import { type Construct, DependencyGroup } from 'constructs';
import { lateDependable, waitsFor } from '../dependencies.ts';
import { referencesIn } from '../references.ts';

interface PendingGrant {
  readonly statement: iam.PolicyStatement;
  /** The other stacks whose resources it names. */
  readonly stacks: Stack[];
  readonly placed: DependencyGroup;
}

/**
 * A role that can be granted what another stack makes. The CDK puts every grant into the role's own stack, which is a
 * cycle if the other stack waits for that one. Such a grant gets a policy in the other stack.
 */
export class WorkerRole extends iam.Role {
  readonly #pending: PendingGrant[] = [];
  readonly #policies = new Map<Stack, iam.Policy>();

  constructor(scope: Construct, id: string, props: iam.RoleProps) {
    super(scope, id, props);
    this.node.addDependency(
      lateDependable(() => {
        this.#placeGrants();
        return [];
      }),
    );
  }

  override addToPrincipalPolicy(statement: iam.PolicyStatement): iam.AddToPrincipalPolicyResult {
    const stacks = stacksNamedIn(this, statement.resources).filter((stack) => stack !== Stack.of(this));
    if (stacks.length === 0) return super.addToPrincipalPolicy(statement);
    for (const stack of stacks) this.#policyIn(stack);
    const placed = new DependencyGroup();
    this.#pending.push({ statement, stacks, placed });
    return { statementAdded: true, policyDependable: placed };
  }

  /** The policy with the grants that were placed in `stack`, if any were. */
  grantsIn(stack: Stack): CfnResource[] {
    this.#placeGrants();
    const policy = this.#policies.get(stack);
    return policy && !policy.document.isEmpty ? [policy.node.defaultChild as CfnResource] : [];
  }

  /** Only the finished app shows which stack waits for which. */
  #placeGrants(): void {
    for (const { statement, stacks, placed } of this.#pending.splice(0)) {
      const waiting = stacks.find((stack) => waitsFor(stack, this.node.defaultChild as CfnResource));
      const policy = waiting && this.#policyIn(waiting);
      policy?.attachToRole(this);
      policy?.addStatements(statement);
      placed.add(policy ?? super.addToPrincipalPolicy(statement).policyDependable ?? this);
    }
  }

  /** Made early, since it is too late for a new construct when it is needed. One that stays empty is not synthesized. */
  #policyIn(stack: Stack): iam.Policy {
    const policy =
      this.#policies.get(stack) ??
      new iam.Policy(stack, `${Names.uniqueId(this)}Grants`, {
        // Stacks would otherwise overwrite each other's policy.
        policyName: `Grants${stack.node.addr}`,
      });
    this.#policies.set(stack, policy);
    return policy;
  }
}

function stacksNamedIn(scope: Construct, arns: string[]): Stack[] {
  try {
    return referencesIn(scope, arns).flatMap(({ target }) => (CfnElement.isCfnElement(target) ? target.stack : []));
  } catch {
    // A lazy value that is not ready yet. Its grant goes where the CDK would put it.
    return [];
  }
}
