// The names that `Fn::GetAtt` may ask a resource for, and which of them are secret.
import type { Contract } from '../../lambdas/contract/fields.ts';
import { isJsonObject, type JsonObject } from '../../lambdas/contract/json.ts';
import { kubeGet } from '../../lambdas/contract/kube-get.ts';
import { numberedNames, type ObjectRef } from '../../lambdas/kube/object.ts';
import { noEchoInOutput, noSuchAttribute } from '../template/attribute-messages.ts';
import { type Reference, referencesIn } from '../template/references.ts';
import type { Template } from '../template/template.ts';
import type { Problem } from './problem.ts';
import { isOpen } from './properties.ts';

export interface Attributes {
  names: string[];
  /** Names that only the deployment can confirm. */
  others?: RegExp;
  secret?: string[];
}

const NUMBERED = '<Kind><n>';

export function attributesOf(contract: Contract, properties: JsonObject, objects?: ObjectRef[]): Attributes {
  const fixed = Object.keys(contract.attributes).filter((name) => name !== NUMBERED);
  if (contract === kubeGet) {
    const { ResponseKey, Name } = properties;
    const names = typeof ResponseKey === 'string' ? [...fixed, ResponseKey] : fixed;
    return { names, others: isOpen(ResponseKey) ? /./ : undefined, secret: namesASecret(String(Name)) ? names : [] };
  }
  const asked = Object.entries(isJsonObject(properties.Attributes) ? properties.Attributes : {});
  const secret = asked.filter(
    ([, entry]) => isJsonObject(entry) && namesASecret(String(entry.Object ?? objects?.[0]?.kind)),
  );
  return {
    names: [...fixed, ...[...asked, ...numberedNames(objects ?? [])].map(([name]) => name)],
    others: NUMBERED in contract.attributes && !objects ? /^[A-Z][A-Za-z\d-]*\d$/ : undefined,
    secret: secret.map(([name]) => name),
  };
}

function namesASecret(name: string): boolean {
  return /^secrets?(\.v1\.?)?([/\s]|$)/i.test(name);
}

/** `known` has a resource's attributes for each way that its conditions can turn out. */
export function checkAttributes(template: Template, known: Map<string, Attributes[]>): Problem[] {
  const { source, resources, outputs } = template;
  const at = (call: JsonObject): Pick<Problem, 'file' | 'line'> => ({ file: source.name, line: source.lineOf(call) });

  const missing = ({ name, attribute, at: call }: Reference): Problem[] => {
    const cases = known.get(name) ?? [];
    if (!attribute || cases.length === 0) return [];
    if (cases.some(({ names, others }) => names.includes(attribute) || others?.test(attribute))) return [];
    const message = noSuchAttribute(name, attribute, [...new Set(cases.flatMap(({ names }) => names))]);
    return [{ severity: 'failure', ...at(call), message }];
  };
  const exposed = (output: string, { name, attribute = '', at: call }: Reference): Problem[] =>
    known.get(name)?.some(({ secret }) => secret?.includes(attribute))
      ? [{ severity: 'warning', ...at(call), message: noEchoInOutput(output, name, attribute) }]
      : [];

  return [
    ...referencesIn([...[...resources.values()].map(({ properties }) => properties), ...outputs.values()]).flatMap(
      missing,
    ),
    ...[...outputs].flatMap(([output, { Value }]) => referencesIn(Value).flatMap((item) => exposed(output, item))),
  ];
}
