// Objects that stand for cloud resources. kstatus would call them ready before their controller has even seen them.
import { textAt, valueAt } from '../fields.ts';
import { groupKind, groupOf, type KubeObject } from '../object.ts';
import { conditionIs, describeCondition, needsConditions } from './conditions.ts';
import { failed, READY, type Readiness, waiting } from './readiness.ts';

// Crossplane retries every other error, and many pass: a reference that is not ready, a role that is still spreading.
const CROSSPLANE_GIVES_UP = /cannot determine creation result|refuse to update the external resource/;

interface CloudRule {
  /** The conditions that its controller sets once all is well. */
  conditions: string[];
  /** Undefined when those conditions decide. */
  judge?(object: KubeObject): Readiness | undefined;
}

/** Undefined for any other object. */
export function cloudReadiness(object: KubeObject): Readiness | undefined {
  const rule = ruleFor(object);
  return rule && (rule.judge?.(object) ?? needsConditions(object, rule.conditions));
}

export function cloudConditionsOf(object: KubeObject): string[] {
  return ruleFor(object)?.conditions ?? [];
}

function ruleFor(object: KubeObject): CloudRule | undefined {
  const group = groupOf(object.apiVersion);
  if (group.endsWith('.services.k8s.aws') || hasAckCondition(object))
    return { conditions: ['ACK.ResourceSynced'], judge: ack };
  if (group.endsWith('.kubeform.com')) return { conditions: ['Ready'], judge: kubeform };
  if (groupKind(object) === 'Stack.pulumi.com') return { conditions: ['Ready'] };
  if (group === 'pkg.crossplane.io' && /^(Provider|Configuration|Function)$/.test(object.kind)) {
    return { conditions: ['Installed', 'Healthy'] };
  }
  const isCrossplane = valueAt(object, 'spec.forProvider') !== undefined || conditionIs(object, 'Synced', 'False');
  return isCrossplane ? { conditions: ['Ready'], judge: crossplane } : undefined;
}

function hasAckCondition(object: KubeObject): boolean {
  return Boolean(conditionIs(object, 'ACK.Terminal', 'True') ?? conditionIs(object, 'ACK.ResourceSynced', 'False'));
}

function ack(object: KubeObject): Readiness | undefined {
  const terminal = conditionIs(object, 'ACK.Terminal', 'True');
  if (terminal) return failed(describeCondition(terminal));
  const recoverable = conditionIs(object, 'ACK.Recoverable', 'True');
  return recoverable && waiting(describeCondition(recoverable));
}

function crossplane(object: KubeObject): Readiness | undefined {
  const trouble = conditionIs(object, 'Synced', 'False') ?? conditionIs(object, 'LastAsyncOperation', 'False');
  if (!trouble || trouble.reason === 'ReconcilePaused') return undefined;
  return (CROSSPLANE_GIVES_UP.test(trouble.message) ? failed : waiting)(describeCondition(trouble));
}

/** Its controller gives the reason for a failure in `Stalled`, which the general rule has already looked at. */
function kubeform(object: KubeObject): Readiness | undefined {
  const phase = textAt(object, 'status.phase');
  if (phase === 'Failed') return failed(textAt(object, 'status.message') || 'phase Failed');
  if (phase === 'Current' || phase === 'Running') return READY;
  return phase ? waiting(`phase ${phase}`) : undefined;
}
