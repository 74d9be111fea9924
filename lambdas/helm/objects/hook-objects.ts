// Helm overwrites whatever has a hook's name, and by default deletes it first, whoever made it and whatever it holds.
import { CRD, groupKind, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { isProtectable, policyOf } from '../../state/deletion/protect.ts';
import type { Operation } from '../release/release.ts';
import { withLive } from './guard.ts';
import { belongsTo } from './ownership.ts';

/** Fails if one of these hooks would cost something that is not ours, or that Protect keeps. */
export async function checkHookObjects(
  { release, policy }: Operation,
  hooks: KubeObject[],
  adopt: boolean,
): Promise<void> {
  // Helm never deletes a CRD that is a hook.
  const deletable = hooks.filter((hook) => groupKind(hook) !== CRD);
  for (const { written, live } of await withLive(release.client, deletable)) {
    const label = labelOf(refOf(live));
    if (!adopt && !live.metadata.annotations?.['helm.sh/hook'] && !belongsTo(live, release)) {
      throw new Failure(
        `${label} already exists, and a hook of ${release.label} would replace it. Set Adopt: true to allow that, ` +
          'or use another name',
      );
    }
    const deletePolicy = String(written.metadata.annotations?.['helm.sh/hook-delete-policy'] ?? 'before-hook-creation');
    if (isProtectable(live) && deletePolicy.includes('before-hook-creation') && policyOf(live, policy) !== 'Delete') {
      throw new Failure(
        `${label} holds data, and a hook of ${release.label} would delete it and make it again. Turn that hook off ` +
          "in the chart's values, or allow it with the annotation cfn-kube.io/on-delete: Delete",
      );
    }
  }
}
