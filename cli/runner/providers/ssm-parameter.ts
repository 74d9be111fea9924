import { Failure } from '../../../lambdas/runtime/errors.ts';
import type { ParameterStore } from '../parameter-store.ts';
import type { Outcome, Provider, Resource, Wanted } from '../types.ts';
import { madeUpId } from './custom.ts';

export const SSM_PARAMETER = 'AWS::SSM::Parameter';

export function ssmParameterProvider(store: ParameterStore): Provider {
  const put = async (wanted: Wanted, current?: Resource): Promise<Outcome> => {
    const { Name, Type, Value } = wanted.properties;
    if (typeof Value !== 'string' || Value === '') throw new Failure('Value must be text, and not empty');
    if (Type !== 'String' && Type !== 'StringList') throw new Failure('Type must be String or StringList');
    const isSame = current !== undefined && current.properties.Name === Name;
    const physicalId = isSame ? current.physicalId : String(Name ?? `CFN-${madeUpId(wanted)}`);
    await store.write(physicalId, Value, Type, isSame);
    return { physicalId, attributes: { Type, Value } };
  };
  return {
    create: (wanted) => put(wanted),
    update: put,
    delete: ({ physicalId }) => store.remove(physicalId).then(() => ({})),
  };
}
