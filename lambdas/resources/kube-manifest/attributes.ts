import { type KubeObject, keyOf, numberedNames } from '../../kube/object.ts';
import type { Applied } from '../../runtime/resource.ts';
import type { Desired } from './desired.ts';

/** Every key is always there, since a `GetAtt` of a missing one fails the stack. */
export function attributesOf(
  desired: Omit<Desired, 'body'>[],
  live: Map<string, KubeObject>,
): Required<Pick<Applied, 'attributes' | 'spareAttributes'>> {
  const [first] = desired;
  const { uid = '', resourceVersion = '' } = (first && live.get(keyOf(first))?.metadata) ?? {};
  return {
    attributes: {
      name: first?.name ?? '',
      namespace: first?.namespace ?? '',
      uid,
      resourceVersion,
      selfLink: first?.path ?? '',
    },
    spareAttributes: numberedNames(desired),
  };
}
