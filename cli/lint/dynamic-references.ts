// References to secrets and parameters that CloudFormation, or the functions, would refuse.
import { isJsonObject, type Json, stringsIn } from '../../lambdas/contract/json.ts';
import { hasRefusedReference, parseReference, referencesIn } from '../../lambdas/contract/secret-reference.ts';
import { isCustom, isKubernetesType } from '../template/resource-types.ts';
import { withoutOrigins } from '../template/stand-ins.ts';
import type { Template } from '../template/template.ts';
import type { Complaint, Problem } from './problem.ts';
import { isOpen } from './properties.ts';

const MOST_REFERENCES = 60;
const UNKNOWN_SERVICE = /\{\{resolve:(?!(?:ssm|ssm-secure|secretsmanager):)([\w-]{1,40}):/;

export function checkDynamicReferences(type: string, value: Json | undefined, path: string[] = []): Complaint[] {
  if (!isCustom(type)) return [];
  if (Array.isArray(value) || isJsonObject(value)) {
    return Object.entries(value).flatMap(([key, item]) => checkDynamicReferences(type, item, [...path, key]));
  }
  const lines = typeof value === 'string' ? withoutOrigins(value).split('\n') : [];
  if (isKubernetesType(type) && path[0] === 'Triggers' && lines.some((line) => line.includes('{{cfn-kube:'))) {
    const message =
      'a reference in Triggers is never read, so a rotation does not change it. Give a value that you change, such as a parameter';
    return [{ severity: 'warning', message, path }];
  }
  return lines.flatMap((line, index) =>
    complaintsAbout(line, isKubernetesType(type)).map((complaint) => ({
      ...complaint,
      path,
      lineInText: lines.length > 1 ? index + 1 : undefined,
    })),
  );
}

function complaintsAbout(line: string, isOurs: boolean): Complaint[] {
  if (hasRefusedReference(line)) {
    const remedy = isOurs
      ? 'Write {{cfn-kube:ssm-secure:...}}, which the functions resolve'
      : "Pass the parameter's name";
    const message = `CloudFormation refuses a template with {{resolve:ssm-secure:...}} in a custom resource. ${remedy}`;
    return [{ severity: 'refusal', message }];
  }
  const service = UNKNOWN_SERVICE.exec(line)?.[1];
  if (service && !isOpen(service)) {
    const message = `CloudFormation has no reference {{resolve:${service}:...}}. Use ssm or secretsmanager`;
    return [{ severity: 'failure', message }];
  }
  return (isOurs ? referencesIn(line) : []).flatMap((reference): Complaint[] => {
    const parsed = parseReference(reference);
    return 'problem' in parsed && !isOpen(reference) ? [{ severity: 'failure', message: parsed.problem }] : [];
  });
}

/** AWS does not say whether a reference that is written twice counts twice. */
export function checkReferenceCount({ body, source }: Template): Problem[] {
  const references = [...stringsIn([body.Resources, body.Outputs])].flatMap(
    (text) => text.match(/\{\{resolve:[^}]*/g) ?? [],
  );
  if (references.length <= MOST_REFERENCES) return [];
  const message =
    `there are ${references.length} {{resolve:...}} references, and CloudFormation allows ${MOST_REFERENCES}. ` +
    '{{cfn-kube:secretsmanager:...}} does not count';
  const severity = new Set(references).size > MOST_REFERENCES ? 'refusal' : 'warning';
  return [{ severity, file: source.name, line: source.lineOf(body, 'Resources'), message }];
}
