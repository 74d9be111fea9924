import { resolveSecrets } from '../../aws/secrets.ts';
import type { AccessProperties } from '../../contract/common.ts';
import type { ResourceReport } from '../../contract/status.ts';
import { labelOf } from '../../kube/object.ts';
import { orElse } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import { withCluster } from '../cluster-access.ts';
import { findRef } from '../named-object.ts';
import { isUnknown } from '../plan/field-changes.ts';
import { quotesTheCluster, reportOn } from './health.ts';

type Pointing = AccessProperties & { Name: string; Namespace?: string; JsonPath?: string };

/** For a patch or a read, which point at an object that they do not own. */
export function targetStatus(step: Step<Pointing>): Promise<ResourceReport> {
  const { properties } = step;
  const { Name, Namespace, JsonPath } = properties;
  return withCluster(step, properties, async (client): Promise<ResourceReport> => {
    if (!Name || isUnknown(Name) || isUnknown(Namespace)) return { objects: [], waitingFor: [] };
    const ref = await findRef(client, properties);
    // A read has its value for good, so what becomes of the object later is no concern of the stack.
    if (JsonPath)
      return { objects: [], waitingFor: [`${ref?.name ? labelOf(ref) : Name} has no value at ${JsonPath}`] };
    const missing = { objects: [{ object: Name, health: 'missing' as const }], waitingFor: [] };
    const report = ref ? await reportOn(client, [{ ...ref, isAwaited: false }]) : missing;
    if (quotesTheCluster(report)) await resolveSecrets(step, step.request.ResourceProperties).catch(orElse(undefined));
    const absent = report.objects.filter(({ health }) => health === 'missing');
    return { ...report, waitingFor: absent.map(({ object }) => `${object} does not exist`) };
  });
}
