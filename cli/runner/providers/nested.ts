import { isJsonObject, type JsonObject } from '../../../lambdas/contract/json.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { DEEPEST_NESTED_STACK, findNestedTemplate, noNestedTemplate } from '../../template/nested.ts';
import { readTemplate } from '../../template/read.ts';
import type { Template } from '../../template/template.ts';
import type { Account } from '../account.ts';
import type { Stack } from '../stack.ts';
import type { Outcome, Provider, Wanted } from '../types.ts';
import { madeUpId } from './custom.ts';

export function nestedParameters({ Parameters }: JsonObject): Map<string, string> {
  const entries = Object.entries(isJsonObject(Parameters) ? Parameters : {});
  const wrong = entries.find(([, value]) => typeof value !== 'string');
  if (wrong) throw new Failure(`Parameters.${wrong[0]} must be text. Pass a list through Fn::Join`);
  return new Map(entries as [string, string][]);
}

export function nestedProvider(account: Account): Provider {
  const templateOf = async ({ template, definition, properties }: Wanted): Promise<Template> => {
    const url = properties.TemplateURL;
    if (typeof url !== 'string') throw new Failure('TemplateURL is required');
    if (account.options.readNested) return account.options.readNested(url);
    const file = findNestedTemplate(template, definition, url);
    if (!file) throw new Failure(noNestedTemplate(template, url));
    return readTemplate(file);
  };

  const deploy = async (child: Stack, wanted: Wanted, signal: AbortSignal): Promise<Outcome> => {
    const [template, given] = [await templateOf(wanted), nestedParameters(wanted.properties)];
    const stray = [...given.keys()].find((name) => !template.parameters.has(name));
    if (stray) throw new Failure(`${template.source.name} has no parameter ${stray}`);
    return outcomeOf(child, await child.advance(await child.prepare(template, given), signal));
  };

  return {
    async create(wanted, signal) {
      const parent = account.stackOf(wanted.stackId);
      if (parent.path.split('/').length > DEEPEST_NESTED_STACK) {
        throw new Failure(`Stacks are nested more than ${DEEPEST_NESTED_STACK} deep. Does a template include itself?`);
      }
      return deploy(account.stack(madeUpId(wanted), `${parent.path}/${wanted.definition.logicalId}`), wanted, signal);
    },
    update: (wanted, { physicalId }, signal) => deploy(account.stackOf(physicalId), wanted, signal),
    delete: async ({ physicalId }, isCreateRollback) => ({
      failure: await account.stackOf(physicalId).tearDown(isCreateRollback),
    }),
    nested: {
      async rollBack({ physicalId }) {
        const child = account.stackOf(physicalId);
        return outcomeOf(child, await child.rollBack());
      },
      cleanUp: ({ physicalId }) => account.stackOf(physicalId).cleanUp(),
    },
  };
}

function outcomeOf(child: Stack, failure: string | undefined): Outcome {
  const outputs = Object.entries(child.deployment?.outputs ?? {}).map(([name, value]) => [`Outputs.${name}`, value]);
  return { physicalId: child.id, failure, attributes: Object.fromEntries(outputs) };
}
