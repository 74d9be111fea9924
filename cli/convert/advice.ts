import { stringsIn } from '../../lambdas/contract/json.ts';
import { credentialsByText } from '../../lambdas/kube/credentials.ts';
import { valueAt } from '../../lambdas/kube/fields.ts';
import { groupKind, type KubeObject, keyOf, labelOf, refOf } from '../../lambdas/kube/object.ts';
import { removedApisIn } from '../lint/removed-apis.ts';

/** What to know before deploying these objects. It names them, and quotes none of their values. */
export function adviceOn(objects: KubeObject[]): string[] {
  const seen = new Set<string>();
  const isRepeat = (object: KubeObject): boolean =>
    Boolean(object.metadata.name) && seen.size === seen.add(keyOf(refOf(object))).size;
  const checks: [(object: KubeObject) => boolean, string][] = [
    [
      isPlainSecret,
      'plain Secret data, which anyone who can read the template will see. Put each value in Secrets Manager and ' +
        'write {{resolve:secretsmanager:NAME}} under stringData',
    ],
    [
      (object) => groupKind(object) !== 'Secret' && credentialsByText(object).size > 0,
      'may hold a credential, which anyone who can read the template will see. Put it in Secrets Manager and write ' +
        '{{resolve:secretsmanager:NAME}} in its place',
    ],
    [
      (object) => [...stringsIn(object)].some((text) => text.includes('{{resolve:')),
      '{{resolve:...}} is a reference in a template, and will be replaced by its value',
    ],
    [isRepeat, 'given more than once. Keep one copy'],
  ];
  const warnings = checks.flatMap(([applies, advice]) => {
    const labels = objects.filter(applies).map((object) => labelOf(refOf(object)));
    const named = labels.slice(0, 5).join(', ') + (labels.length > 5 ? ` and ${labels.length - 5} more` : '');
    return named ? [`${named}: ${advice}`] : [];
  });
  return [...warnings, ...removedApisIn(objects)];
}

function isPlainSecret(object: KubeObject): boolean {
  const values = [...stringsIn([valueAt(object, 'data'), valueAt(object, 'stringData')])];
  return groupKind(object) === 'Secret' && values.some((value) => value && !value.includes('{{resolve:'));
}
