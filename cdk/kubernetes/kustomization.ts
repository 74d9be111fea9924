import type { Construct } from 'constructs';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import { kustomizationAt, kustomize } from '../../toolchain/kustomize.ts';
import { mistake, warn } from '../mistake.ts';

/** What the kustomization at `path` renders, as a manifest's text. */
export function renderKustomization(scope: Construct, path: string): string {
  const folder = typeof path === 'string' ? kustomizationAt(path) : undefined;
  if (folder === undefined)
    throw mistake(scope, `kustomization must be a local folder with a kustomization.yaml: ${path}`);
  let text: string;
  try {
    text = kustomize(folder, LIMITS.manifestBytes);
  } catch (error) {
    throw mistake(scope, (error as Error).message);
  }
  if (text.trim() === '') throw mistake(scope, `The kustomization ${path} renders no objects`);
  // A secretGenerator reads files that are not in the app's code, so it is easy to miss where they end up.
  if (text.split(/^---$/m).some((object) => /^kind: Secret$/m.test(object) && /^data:$/m.test(object))) {
    const advice = 'Put each value in Secrets Manager, and write {{resolve:secretsmanager:NAME}} under stringData';
    warn(scope, 'kustomizedSecret', `The kustomization ${path} puts a Secret's data into the template. ${advice}`);
  }
  return text;
}
