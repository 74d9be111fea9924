// The server stores two things under a second name, and an apply that drops the first leaves that copy in force: a key of
// a Secret's `stringData`, and the service account of a workload's pods. Pure.
import { isJsonObject, type Json } from '../../contract/json.ts';
import { textAt, valueAt, withField } from '../fields.ts';
import { groupKind, type KubeObject } from '../object.ts';
import { podSpecPathOf } from '../uses.ts';

/** The first wins. The server fills either from the other. */
const ACCOUNT_FIELDS = ['serviceAccountName', 'serviceAccount'];
/** The pods of a Job never change. */
const CHANGES_ITS_PODS = /^(Deployment|StatefulSet|DaemonSet|ReplicaSet)\.apps$|^CronJob\.batch$/;

export function mayLeaveCopies(object: KubeObject): boolean {
  return groupKind(object) === 'Secret' || CHANGES_ITS_PODS.test(groupKind(object));
}

/** What `stored` should be, now that `written` has been applied after `earlier`. If it is that already, it is itself. */
export function withoutStaleCopies(stored: KubeObject, earlier: KubeObject, written: KubeObject): KubeObject {
  if (!mayLeaveCopies(written)) return stored;
  const changes = written.kind === 'Secret' ? staleKeys(earlier, written) : staleAccount(stored, earlier, written);
  return changes.reduce((object, [path, value]) => withField(object, path, value) as KubeObject, stored);
}

type Change = [path: string[], value: Json | undefined];

function staleKeys(earlier: KubeObject, written: KubeObject): Change[] {
  const keysOf = (map: Json | undefined): string[] => (isJsonObject(map) ? Object.keys(map) : []);
  const wanted = [written.stringData, written.data].flatMap(keysOf);
  return keysOf(earlier.stringData).flatMap((key) => (wanted.includes(key) ? [] : [[['data', key], undefined]]));
}

function staleAccount(stored: KubeObject, earlier: KubeObject, written: KubeObject): Change[] {
  const paths = ACCOUNT_FIELDS.map((field) => `${podSpecPathOf(written)}.${field}`);
  const [has, had, wanted] = [stored, earlier, written].map((object) =>
    paths.map((path) => textAt(object, path)).find(Boolean),
  );
  // An account that we did not write, or that someone has changed since, is theirs.
  const isOurs = has === had || paths.some((path) => valueAt(written, path) !== undefined);
  return isOurs && has !== wanted ? paths.map((path) => [path.split('.'), wanted]) : [];
}
