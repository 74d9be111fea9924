import { Failure } from '../../../lambdas/runtime/errors.ts';
import { DEEPEST_NESTED_STACK, findNestedTemplate, nestedParameters, noNestedTemplate } from '../../template/nested.ts';
import { readTemplate } from '../../template/read.ts';
import type { Template } from '../../template/template.ts';
import type { Nesting, Stack } from '../stack.ts';
import type { AccountContext, DesiredResource, Provider, ProviderResult } from '../types.ts';
import { madeUpId } from './custom.ts';

interface Stacks extends AccountContext {
  stack(name: string, nesting: Nesting): Stack;
  stackOf(id: string): Stack;
}

export function nestedProvider(account: Stacks): Provider {
  const templateOf = async ({ template, definition, properties }: DesiredResource): Promise<Template> => {
    const url = properties.TemplateURL;
    if (typeof url !== 'string') throw new Failure('TemplateURL is required');
    if (account.options.readNested) return account.options.readNested(url);
    const file = findNestedTemplate(template, definition, url);
    if (!file) throw new Failure(noNestedTemplate(template, url));
    return readTemplate(file);
  };

  const deploy = async (child: Stack, desired: DesiredResource, signal: AbortSignal): Promise<ProviderResult> => {
    const [template, given] = [await templateOf(desired), nestedParameters(desired.properties)];
    const stray = [...given.keys()].find((name) => !template.parameters.has(name));
    if (stray) throw new Failure(`${template.source.name} has no parameter ${stray}`);
    return resultOf(child, await child.advance(await child.prepare(template, given), signal));
  };

  return {
    async create(desired, signal) {
      const parent = account.stackOf(desired.stackId);
      if (parent.path.split('/').length > DEEPEST_NESTED_STACK) {
        throw new Failure(`Stacks are nested more than ${DEEPEST_NESTED_STACK} deep. Does a template include itself?`);
      }
      return deploy(
        account.stack(madeUpId(desired), { parent, logicalId: desired.definition.logicalId }),
        desired,
        signal,
      );
    },
    update: (desired, { physicalId }, signal) => deploy(account.stackOf(physicalId), desired, signal),
    delete: async ({ physicalId }, isCreateRollback) => ({
      failure: await account.stackOf(physicalId).tearDown(isCreateRollback),
    }),
    nested: {
      async rollBack({ physicalId }) {
        const child = account.stackOf(physicalId);
        return resultOf(child, await child.rollBack());
      },
      cleanUp: ({ physicalId }) => account.stackOf(physicalId).cleanUp(),
      contents: ({ physicalId }) =>
        [...account.stackOf(physicalId).resources.values()].flatMap(
          (inner) => account.providerOf(inner).nested?.contents(inner) ?? [inner],
        ),
    },
  };
}

function resultOf(child: Stack, failure: string | undefined): ProviderResult {
  const outputs = Object.entries(child.deployment?.outputs ?? {}).map(([name, value]) => [`Outputs.${name}`, value]);
  return { physicalId: child.id, failure, attributes: Object.fromEntries(outputs) };
}
