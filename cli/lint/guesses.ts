// The entries of `Values` whose type may be guessed. Only the chart can say otherwise, and `lint` does not fetch it.

import { helmRelease } from '../../lambdas/contract/helm-release.ts';
import { contractOf } from '../../lambdas/contract/index.ts';
import { isJsonObject } from '../../lambdas/contract/json.ts';
import { parsePath } from '../../lambdas/helm/values/path.ts';
import { describeGuess, describeGuesses, typedValue } from '../../lambdas/helm/values/types.ts';
import { leavesOf, type ValuePath } from '../../lambdas/kube/fields.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import type { Template } from '../template/template.ts';
import type { EvaluatedResource } from './checks.ts';
import { lineAt, type Problem } from './problem.ts';

export function guessedTypes({ source }: Template, resources: EvaluatedResource[]): Problem[] {
  return resources.flatMap(({ definition: { type, logicalId, properties }, cases }): Problem[] => {
    if (contractOf(type) !== helmRelease) return [];
    const leaves = cases.flatMap(({ Values }) => (isJsonObject(Values) ? [...leavesOf(Values)] : []));
    const guesses = new Set(leaves.flatMap(([path, text]) => guessAt(path, String(text))));
    if (guesses.size === 0) return [];
    const message = `${logicalId}: ${describeGuesses([...guesses], 'the chart may not give')}`;
    return [{ severity: 'note', file: source.name, line: lineAt(source, properties, ['Values']), message }];
  });
}

function guessAt([key, ...inside]: ValuePath, text: string): string[] {
  try {
    const path = [...parsePath(String(key)), ...inside];
    const { value, isGuess } = typedValue(undefined, path, text, inside.length > 0 ? 'nested' : 'path');
    return isGuess ? [describeGuess(path, value)] : [];
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return []; // a bad path is an error of its own
  }
}
