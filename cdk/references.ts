// Which constructs a value refers to. Logical ids cannot tell, since two stacks may use the same one.
import {
  DefaultTokenResolver,
  type IPostProcessor,
  type IResolvable,
  type IResolveContext,
  Reference,
  StringConcat,
  Tokenization,
} from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** A token may be lazy, as a secret's ARN is, so it has to be resolved as far as the references in it. */
export function referencesIn(scope: IConstruct, value: unknown): Reference[] {
  const found: Reference[] = [];
  class Finder extends DefaultTokenResolver {
    override resolveToken(token: IResolvable, context: IResolveContext, postProcessor: IPostProcessor): unknown {
      if (Reference.isReference(token)) found.push(token);
      return super.resolveToken(token, context, postProcessor);
    }
  }
  Tokenization.resolve(value, { scope, resolver: new Finder(new StringConcat()), preparing: true });
  return found;
}
