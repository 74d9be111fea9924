import { Failure } from '../../../lambdas/runtime/errors.ts';
import type { ParameterStore } from '../../stack/parameter-store.ts';
import type { DesiredResource, Provider, ProviderResult, Resource } from '../types.ts';
import { madeUpId } from './custom.ts';

export function ssmParameterProvider(store: ParameterStore): Provider {
  const put = async (desired: DesiredResource, current?: Resource): Promise<ProviderResult> => {
    const { Name, Type, Value } = desired.properties;
    if (typeof Value !== 'string' || Value === '') throw new Failure('Value must be text, and not empty');
    if (Type !== 'String' && Type !== 'StringList') throw new Failure('Type must be String or StringList');
    const isSame = current !== undefined && current.properties.Name === Name;
    const physicalId = isSame ? current.physicalId : String(Name ?? `CFN-${madeUpId(desired)}`);
    await store.write(physicalId, Value, Type, isSame);
    return { physicalId, attributes: { Type, Value } };
  };
  return {
    create: (desired) => put(desired),
    update: put,
    delete: ({ physicalId }) => store.remove(physicalId).then(() => ({})),
  };
}
