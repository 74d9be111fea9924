// What a comparison comes to as a whole.
import type { ObjectChange } from '../../lambdas/contract/plan.ts';
import type { Comparison, ResourceDiff } from './types.ts';

export function isBareAdoption({ adopted, action, fields, omittedFields }: ObjectChange): boolean {
  return adopted === true && action === 'change' && fields.length === 0 && !omittedFields;
}

/** A resource that only adopts what is there, as it is, makes no difference to the cluster. */
export function differs({ resources }: Comparison): boolean {
  return resources.some(
    ({ error, unsafe, changes }) => (!error || unsafe) && !(changes.length > 0 && changes.every(isBareAdoption)),
  );
}

/** Why the deployment will fail, or else why it must not be made. */
export function verdictOn({ resources }: Comparison, quote = (text: string) => text): string | undefined {
  const failing = resources.filter(({ willFail }) => willFail);
  const [first, ...others] = failing.length > 0 ? failing : resources.filter(({ unsafe }) => unsafe);
  if (!first) return undefined;
  const names = [first, ...others].map((resource) => quote(nameOf(resource)));
  const also = others.length > 0 ? ` (and at ${names.slice(1).join(', ')})` : '';
  return `This deployment ${first.willFail ? 'will fail' : 'is unsafe'} at ${names[0]}${also}: ${quote(first.error ?? '')}`;
}

export function failureIn(comparison: Comparison): string | undefined {
  const failed = comparison.resources.find(({ error }) => error);
  return verdictOn(comparison) ?? (failed && `${nameOf(failed)} could not be compared: ${failed.error}`);
}

export function nameOf({ stack, resource }: ResourceDiff): string {
  return stack ? `${stack}/${resource}` : resource;
}
